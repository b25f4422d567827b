package hdfs

import (
	"container/list"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/setting"
)

// An event passes through these files, in this order:
//
//	transaction.go   Write sorts it into a bucket, and Flush waits for all buckets
//	naming.go        expands the path that decides which bucket
//	buckets.go       finds or makes that bucket, and ends those that are old
//	pending.go       notes the event there, and in the end tells the batch its fate
//	bucket.go        encodes it into a piece, and rolls the file when that is full
//	compress.go      compresses the piece, if there is a codec
//	file.go          makes the file, notes the piece in the journal, and writes it
//	finisher.go      closes and renames the file, in the background
//	repair.go        cuts a half-written end from it after a failure or a crash
//
// A piece is bytes after which the file could end and be valid.

// hdfsSink is used by one goroutine of the agent's, apart from Sync. While that one
// waits in sendAll, workers use the buckets, each bucket in one worker.
type hdfsSink struct {
	// These do not change after Open.
	config      Config
	layout      Layout
	codecFormat codec.Format // empty without a codec
	suffix      string       // of a finished file
	inUseSuffix string       // which follows that while the file is written
	fs          filesystem.FS
	journal     *inuse.Journal
	files       *inuse.Files
	finisher    *finisher
	// waitsForCommits is set if a file gets its last name only after its events' commit.
	waitsForCommits bool

	naming        *naming
	buckets       map[string]*bucket   // by key
	byLastUse     list.List            // the same buckets, the last used first
	descriptors   *descriptors.Account // has one for each bucket
	highestNumber int64                // that a bucket which is gone gave a file
	nextDeadline  time.Time            // No bucket's is earlier. It is zero if none has one.

	// The open transaction.
	touched      []*bucket // those that have events of it
	unsentEvents int       // that no bucket has encoded yet
	unsentBytes  int       // of those

	// The workers count these.
	handedOver                 atomic.Int64 // pieces that other cores are compressing
	openFiles                  atomic.Int64
	createdFiles, failedWrites *atomic.Int64
}

// New returns an hdfs sink.
func New(c Config) sink.Sink { return &hdfsSink{config: c, buckets: map[string]*bucket{}} }

func (s *hdfsSink) BatchSize() int { return s.config.BatchSize }

// Open contacts nobody. It begins to finish, in the background, what the last run left.
func (s *hdfsSink) Open(env sink.Env) (err error) {
	s.chooseFormat()
	s.naming, err = newNaming(&s.config, env.Log)
	if err != nil {
		return err
	}
	s.fs, err = s.openFileSystem(env)
	if err != nil {
		return err
	}
	s.lendReader()

	journal, leftovers, err := inuse.Open(env)
	if err != nil {
		s.fs.Close()
		return err
	}
	s.journal = journal
	s.waitsForCommits = env.Commits != nil
	s.files = inuse.NewFiles(journal)

	s.createdFiles = env.Counter("ConnectionCreatedCount")
	s.failedWrites = env.Counter("ConnectionFailedCount")
	env.Gauge("OpenFileCount", s.openFiles.Load)

	s.finisher = newFinisher(env.Env, s.fs, journal)
	s.descriptors = descriptors.Process().Join(s.finisher.maxDescriptors())
	for _, entry := range leftovers {
		s.finisher.adopt(entry)
	}
	return nil
}

func (s *hdfsSink) chooseFormat() {
	s.layout = s.config.FileType.Layout()
	if s.layout.Codec != nil {
		s.codecFormat = s.layout.Codec.Format()
	}
	s.suffix = s.config.FileSuffix
	if s.suffix == "" {
		s.suffix = s.layout.Extension
	}
	if !s.config.EmptyInUseSuffix {
		s.inUseSuffix = s.config.InUseSuffix
	}
}

func (s *hdfsSink) callTimeout() time.Duration {
	if s.config.CallTimeout <= 0 {
		return setting.Longest
	}
	return s.config.CallTimeout
}

// fileReader is a file system that can also read small files.
type fileReader interface {
	ReadFile(ctx context.Context, url string) ([]byte, error)
}

// lendReader lets a serializer read schemas as the user who writes.
func (s *hdfsSink) lendReader() {
	fetcher, fetches := s.layout.Serializer.(serializer.Fetcher)
	reader, reads := s.fs.(fileReader)
	if fetches && reads {
		fetcher.FetchWith(func(url string) ([]byte, error) { return reader.ReadFile(context.Background(), url) })
	}
}

// Sync implements sink.Syncer. Files in HDFS need nothing: a flush has put them on other hosts.
func (s *hdfsSink) Sync() error { return s.files.Sync() }

// AppendNote implements sink.Committer.
func (s *hdfsSink) AppendNote(dst []byte) []byte { return s.journal.AppendNote(dst) }

// Committed implements sink.Committer.
func (s *hdfsSink) Committed() { s.journal.Committed() }

// Close finishes every file until ctx ends. The rest stay in the journal for the next start.
func (s *hdfsSink) Close(ctx context.Context) error {
	for _, b := range s.buckets {
		s.removeBucket(ctx, b)
	}
	unfinished := s.finisher.stop(ctx)
	s.descriptors.Leave()
	s.fs.Close()
	return errors.Join(unfinished, s.journal.Close())
}
