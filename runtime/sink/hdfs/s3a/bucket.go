package s3a

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
)

// bucket is the way to one bucket of the store. It is safe for concurrent use.
type bucket struct {
	settings settings
	timeout  time.Duration

	// unconditional is set once the store has turned out to lack conditional writes.
	unconditional atomic.Bool

	mu   sync.Mutex
	link *link // nil until the secrets have been read
}

// link is a client, and what it was made from. It does not change.
type link struct {
	*minio.Client
	endpoint string
	options  minio.Options
	sse      encrypt.ServerSide
	// styleGuessed is set if the bucket is in the host's name only because that is Hadoop's default.
	styleGuessed bool
}

// connect reads the settings if need be. It contacts nobody but a credential store in HDFS.
func (b *bucket) connect() (*link, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.link != nil {
		return b.link, nil
	}
	l, err := b.settings.link(b.timeout)
	b.link = l
	return l, err
}

// do makes requests, and again if their failure shows a better way to the bucket.
func (b *bucket) do(requests func(*link) error) error {
	const maxCorrections = 2 // of the style, and of the region
	l, err := b.connect()
	if err != nil {
		return err
	}
	for corrections := 0; ; corrections++ {
		err := requests(l)
		better := l.corrected(err)
		if better == nil || corrections == maxCorrections {
			return err
		}
		l = better
		b.mu.Lock()
		b.link = better
		b.mu.Unlock()
	}
}

// corrected returns a link that avoids an error, or nil.
func (l *link) corrected(cause error) *link {
	better := *l
	region := minio.ToErrorResponse(cause).Region
	lookup, _ := errors.AsType[*net.DNSError](cause)
	switch {
	case region != "" && region != l.options.Region:
		better.options.Region = region
	case lookup != nil && lookup.IsNotFound && l.styleGuessed && lookup.Name != l.EndpointURL().Hostname():
		better.options.BucketLookup = minio.BucketLookupPath
		better.styleGuessed = false
	default:
		return nil
	}
	if better.makeClient() != nil {
		return nil
	}
	return &better
}

func (l *link) makeClient() (err error) {
	options := l.options // The library changes them.
	l.Client, err = minio.New(l.endpoint, &options)
	return err
}

// put uploads content, and where the store can, only if the key is free.
func (b *bucket) put(ctx context.Context, l *link, key, origin string, content *io.SectionReader) error {
	try := func(conditional bool) error {
		options := minio.PutObjectOptions{
			UserMetadata: map[string]string{originKey: origin}, ServerSideEncryption: l.sse,
			SendContentMd5: true, DisableContentSha256: true,
			DisableMultipart: content.Size() <= maxSinglePut, // The library drops the condition from an upload in parts.
		}
		if acl := b.settings.acl(); acl != "" {
			options.UserMetadata["X-Amz-Acl"] = acl
		}
		if conditional {
			options.SetMatchETagExcept("*")
		}
		_, err := l.PutObject(ctx, b.settings.bucket, key, io.NewSectionReader(content, 0, content.Size()), content.Size(), options)
		return err
	}
	if !b.isConditional() {
		return try(false)
	}
	err := try(true)
	switch response := minio.ToErrorResponse(err); {
	case response.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	case mayLackConditions(response):
		err = try(false)
		b.unconditional.Store(err == nil)
	}
	return err
}

func (b *bucket) isConditional() bool {
	return !b.unconditional.Load() && !b.settings.is("create.conditional.enabled", "false")
}

// mayLackConditions knows the ways in which stores refuse a header that they do not have.
func mayLackConditions(r minio.ErrorResponse) bool {
	switch r.Code {
	case "NotImplemented", "InvalidArgument", "InvalidRequest", "UnsupportedHeader":
		return true
	}
	return r.StatusCode == http.StatusNotImplemented
}
