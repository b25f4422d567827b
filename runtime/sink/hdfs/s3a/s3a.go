package s3a

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/dfs"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/spool"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

const (
	maxKey       = 1024
	maxSinglePut = 5 << 30
	slowestRate  = 100 << 10 // bytes a second
	spoolFolder  = "spool-1"
)

type s3 struct{ identity dfs.Identity }

// New returns the file system.
func New(c Config) hdfs.FileSystem {
	return s3{dfs.Identity{Principal: c.KerberosPrincipal, Keytab: c.KerberosKeytab, ProxyUser: c.ProxyUser}}
}

// store is a filesystem.FS whose Rename is the upload.
type store struct {
	spool.Spool
	env      *component.Env
	owner    string // differs for each sink and each run
	settings settings
	timeout  time.Duration
	failures failures // in the sink's own bucket

	mu sync.Mutex
	// buckets has more than the sink's own if files were begun under another hdfs.path.
	buckets       map[string]*bucket
	earlierOwners map[string]string // of recovered files, by name
}

func (c s3) Open(env sink.Env, root filesystem.URL, timeout time.Duration) (filesystem.FS, error) {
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
	dir, err = filepath.Abs(filepath.Join(dir, spoolFolder))
	if err != nil {
		return nil, err
	}
	remote := &remoteStores{options: hadoopfs.Options{Identity: c.identity, Properties: env.Properties, Timeout: timeout}, read: map[string]storeFile{}}
	s := &store{
		Spool: spool.New(dir, env.Cipher, true),
		env:   env.Env, owner: rand.Text(), timeout: timeout,
		settings: settings{conf: conf, bucket: root.Authority, remote: remote},
		failures: failures{byFolder: map[string]error{}},
		buckets:  map[string]*bucket{}, earlierOwners: map[string]string{},
	}
	// A wrong setting stops the start. An HDFS that is down must not, so a store there is read later.
	if !s.settings.hasRemoteStore() {
		if _, err := s.bucket(root.Authority).connect(); err != nil {
			return nil, err
		}
	}
	return s, disk.MkdirAll(disk.OS{}, dir)
}

func (s *store) bucket(name string) *bucket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		own := s.settings
		own.bucket = name
		s.buckets[name] = &bucket{settings: own, timeout: s.timeout}
	}
	return s.buckets[name]
}

func (s *store) Owner() string { return s.owner }

func (s *store) Close() {}

func (s *store) Probe(ctx context.Context, _ string) error {
	name := s.settings.bucket
	return s.bucket(name).do(func(l *link) error {
		found, err := l.BucketExists(ctx, name)
		if err == nil && !found {
			return fmt.Errorf("there is no bucket %s", name)
		}
		return err
	})
}

func (s *store) Resolve(name string) (string, error) {
	return "s3a://" + s.settings.bucket + path.Clean("/"+name), nil
}

func (s *store) Confined(err error) bool { return isConfined(err) }

func (s *store) Create(ctx context.Context, name string) (filesystem.File, error) {
	if key := filesystem.ParseURL(name).Path; len(key) > maxKey || !utf8.ValidString(key) {
		return nil, fmt.Errorf("%w: S3 allows only UTF-8 of up to %d bytes", filesystem.ErrBadName, maxKey)
	}
	if err := s.failures.in(path.Dir(name)); err != nil {
		return nil, fmt.Errorf("an earlier file is not uploaded yet: %w", err)
	}
	return s.Spool.Create(ctx, name)
}

// Recover needs no ID, since nobody else writes to the spool.
func (s *store) Recover(_ context.Context, c filesystem.Claim) (int64, error) {
	if !strings.HasPrefix(c.Name, "s3a://") {
		return 0, filesystem.ErrForeign
	}
	f, err := s.Open(c.Name)
	if errors.Is(err, fs.ErrNotExist) {
		s.failures.note(path.Dir(c.Name), nil) // No upload of it will ever end the wait.
	}
	if err != nil {
		return 0, err
	}
	f.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.earlierOwners[c.Name] = c.Owner
	return f.Content.Size(), nil
}

func (s *store) Remove(ctx context.Context, name string) error {
	s.mu.Lock()
	delete(s.earlierOwners, name)
	s.mu.Unlock()
	return s.Spool.Remove(ctx, name)
}

func (s *store) Rename(ctx context.Context, from, to string) error {
	f, err := s.Open(from)
	if err != nil {
		return err
	}
	err = s.deliver(ctx, f, from, filesystem.ParseURL(to))
	f.Close()
	if err != nil {
		return err
	}
	return s.Remove(ctx, from)
}

// deliver uploads a file, and records how that went.
func (s *store) deliver(ctx context.Context, f spool.Reader, name string, to filesystem.URL) error {
	u := upload{Reader: f, key: to.Path[1:], owner: s.ownerOf(name)}
	var err error
	u.origin, err = originOf(u.owner, name, io.NewSectionReader(f.Content, 0, f.Content.Size()))
	if err != nil {
		return notAbsent(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*s.timeout+time.Duration(f.Content.Size()/slowestRate)*time.Second)
	defer cancel()

	err = notAbsent(s.bucket(to.Authority).upload(ctx, u))
	switch own := s.settings.bucket; {
	case to.Authority == own && errors.Is(err, fs.ErrExist):
		s.failures.note(path.Dir(name), nil)
	case to.Authority == own:
		s.failures.note(path.Dir(name), err)
	case minio.ToErrorResponse(err).Code == "NoSuchBucket":
		// The name has been corrected, or the bucket replaced. The events in the channel go there too.
		s.env.Warn("a file's bucket does not exist, so it goes to that of hdfs.path", slog.String("file", name))
		err = notAbsent(s.bucket(own).upload(ctx, u))
	}
	return err
}

// notAbsent keeps a missing key store or token file from being taken for a missing
// spooled file, which the sink would forget.
func notAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}

// upload is a file on its way to a key.
type upload struct {
	spool.Reader
	key, owner, origin string
}

func (b *bucket) upload(ctx context.Context, u upload) error {
	return b.do(func(l *link) error {
		// Asking first serves stores that have no conditional writes.
		object, err := l.StatObject(ctx, b.settings.bucket, u.key, minio.StatObjectOptions{})
		switch status := minio.ToErrorResponse(err).StatusCode; {
		case err == nil && object.UserMetadata[originKey] == u.origin:
			return nil
		case err == nil && u.owner == "":
			return matchVersion1(ctx, l, b.settings.bucket, object, u)
		case err == nil:
			return fs.ErrExist
		case status == http.StatusNotFound, status == http.StatusForbidden: // A writer may lack the right to ask.
		case status == http.StatusBadRequest && b.isConditional() && l.corrected(err) == nil: // Only the answer to an upload says why.
		default:
			return err
		}
		err = b.put(ctx, l, u.key, u.origin, u.Content)
		if errors.Is(err, fs.ErrExist) {
			return matchLateUpload(ctx, l, b.settings.bucket, u)
		}
		return err
	})
}
