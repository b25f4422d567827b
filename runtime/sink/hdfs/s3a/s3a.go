package s3a

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/internal/filesystem"
	"github.com/flumec/flumec/runtime/internal/hadoopconf"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

const (
	// spoolFolder holds each in-use file's bytes, under the SHA-256 of its name.
	spoolFolder = "spool-1"

	maxKey       = 1024
	maxSinglePut = 5 << 30
	slowestRate  = 100 << 10 // bytes a second
)

type s3 struct{}

// New returns the file system.
func New(Config) hdfs.FileSystem { return s3{} }

// store is a filesystem.FS whose Rename is the upload.
type store struct {
	filesystem.Local
	owner   string // differs for each sink and each run
	spool   string
	bucket  string
	client  *minio.Client
	sse     encrypt.ServerSide
	acl     string
	timeout time.Duration

	// While uploads fail, no file is begun, so that events wait in the channel
	// and the spool cannot fill the disk.
	mu     sync.Mutex
	outage error
	denied map[string]error // by folder

	earlierOwners map[string]string // of recovered files, by name; guarded by mu
}

func (s3) Open(env sink.Env, root filesystem.URL, timeout time.Duration) (filesystem.FS, error) {
	if err := s3utils.CheckValidBucketName(root.Authority); err != nil {
		// The text may hold a key, as Hadoop once allowed.
		return nil, errors.New("what follows s3a:// in hdfs.path is not the name of a bucket")
	}
	conf, err := hadoopconf.Load(env.Properties)
	if err != nil {
		return nil, err
	}
	dir, err := env.StateDir()
	if err != nil {
		return nil, err
	}
	options := settings{conf, root.Authority}
	s := &store{
		Local: filesystem.Local{Private: true},
		owner: rand.Text(), earlierOwners: map[string]string{},
		bucket: root.Authority, acl: options.acl(), timeout: timeout, denied: map[string]error{},
	}
	if s.spool, err = filepath.Abs(filepath.Join(dir, spoolFolder)); err != nil {
		return nil, err
	}
	if s.sse, err = options.encryption(); err != nil {
		return nil, err
	}
	if s.client, err = options.client(timeout); err != nil {
		return nil, err
	}
	return s, disk.MkdirAll(disk.OS{}, s.spool)
}

func (s *store) spooled(name string) string {
	return filepath.Join(s.spool, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

func (s *store) LocalPath(name string) string { return s.spooled(name) }

func (s *store) Owner() string { return s.owner }

func (s *store) Probe(ctx context.Context, _ string) error {
	found, err := s.client.BucketExists(ctx, s.bucket)
	if err == nil && !found {
		return fmt.Errorf("there is no bucket %s", s.bucket)
	}
	return err
}

func (s *store) Resolve(name string) (string, error) {
	return "s3a://" + s.bucket + path.Clean("/"+name), nil
}

func (s *store) Confined(err error) bool {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code == "AccessDenied"
}

func (s *store) Create(ctx context.Context, name string) (filesystem.File, error) {
	if key := filesystem.ParseURL(name).Path; len(key) > maxKey || !utf8.ValidString(key) {
		return nil, fmt.Errorf("%w: S3 allows only UTF-8 of up to %d bytes", filesystem.ErrBadName, maxKey)
	}
	s.mu.Lock()
	err := cmp.Or(s.outage, s.denied[path.Dir(name)])
	s.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("an earlier file is not uploaded yet: %w", err)
	}
	return s.Local.Create(ctx, s.spooled(name))
}

// Recover needs no ID, since nobody else writes to the spool.
func (s *store) Recover(_ context.Context, c filesystem.Claim) (int64, error) {
	if !strings.HasPrefix(c.Name, "s3a://") {
		return 0, filesystem.ErrForeign
	}
	info, err := os.Stat(s.spooled(c.Name))
	if err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.earlierOwners[c.Name] = c.Owner
	return info.Size(), nil
}

func (s *store) Truncate(ctx context.Context, name string, size int64) error {
	return s.Local.Truncate(ctx, s.spooled(name), size)
}

func (s *store) Append(ctx context.Context, name string, p []byte) error {
	return s.Local.Append(ctx, s.spooled(name), p)
}

func (s *store) Remove(ctx context.Context, name string) error {
	s.mu.Lock()
	delete(s.earlierOwners, name)
	s.mu.Unlock()
	return s.Local.Remove(ctx, s.spooled(name))
}

func (s *store) Rename(ctx context.Context, from, to string) error {
	err := s.upload(ctx, from, filesystem.ParseURL(to))
	s.mu.Lock()
	switch {
	case s.Confined(err):
		s.outage, s.denied[path.Dir(from)] = nil, err
	case err == nil, errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		s.outage = nil
		delete(s.denied, path.Dir(from))
	default:
		s.outage = err
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.Remove(ctx, from)
}

func (s *store) upload(ctx context.Context, from string, to filesystem.URL) error {
	f, err := os.Open(s.spooled(from))
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	info, err := f.Stat()
	if err != nil {
		return err
	}
	owner := s.ownerOf(from)
	origin, err := originOf(owner, from, io.NewSectionReader(f, 0, info.Size()))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*s.timeout+time.Duration(info.Size()/slowestRate)*time.Second)
	defer cancel()

	key := to.Path[1:]
	// Asking first serves stores that ignore the condition below. A writer may lack the right to ask.
	if object, err := s.client.StatObject(ctx, to.Authority, key, minio.StatObjectOptions{}); err == nil {
		if object.UserMetadata[originKey] == origin {
			return nil
		}
		if owner == "" {
			return s.matchVersion1(ctx, to, object, f, info)
		}
		return fs.ErrExist
	} else if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusNotFound && status != http.StatusForbidden {
		return err
	}
	options := minio.PutObjectOptions{
		UserMetadata: map[string]string{originKey: origin}, ServerSideEncryption: s.sse,
		SendContentMd5: true, DisableContentSha256: true,
		DisableMultipart: info.Size() <= maxSinglePut, // The library drops the condition from an upload in parts.
	}
	if s.acl != "" {
		options.UserMetadata["X-Amz-Acl"] = s.acl
	}
	options.SetMatchETagExcept("*")
	_, err = s.client.PutObject(ctx, to.Authority, key, f, info.Size(), options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
		return fs.ErrExist
	}
	return err
}
