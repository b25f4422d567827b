package parquet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/spool"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	spoolFolder = "parquet-1"
	// scheme goes before the destination's name for a file. A sink of another file type
	// then finds the name foreign, and keeps it in the journal.
	scheme = "parquet:"
	// maxConversions bounds the memory, however many files end together.
	maxConversions = 2
	tokenLength    = 12
)

// spooledFS is a filesystem.FS whose files are in the spool until Rename delivers them.
//
// A name without the scheme is that of a file which was begun under another
// hdfs.fileType. It is the destination's business.
type spooledFS struct {
	destination filesystem.FS
	spool       spool.Spool
	receipts    filesystem.Local
	codec       string
	token       string        // differs for each sink and each run
	converting  chan struct{} // has a value for each conversion
	failures    failures

	mu            sync.Mutex
	earlierTokens map[string]string // of recovered files, by name
}

// Spool implements hdfs.Spooler.
func (f *format) Spool(env sink.Env, root filesystem.URL, destination filesystem.FS) (filesystem.FS, error) {
	dir, err := env.StateDir()
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(filepath.Join(dir, spoolFolder))
	if err != nil {
		return nil, err
	}
	// A commit must be as safe from this host's power cut as it would be at the destination.
	syncEachCommit := env.Durable || root.Scheme != "file"
	s := &spooledFS{
		destination:   destination,
		spool:         spool.New(dir, env.Cipher, syncEachCommit),
		receipts:      filesystem.NewLocal(false),
		codec:         f.codec,
		token:         rand.Text()[:tokenLength],
		converting:    make(chan struct{}, maxConversions),
		failures:      failures{byName: map[string]failure{}},
		earlierTokens: map[string]string{},
	}
	return s, disk.MkdirAll(disk.OS{}, dir)
}

func isSpooled(name string) bool { return strings.HasPrefix(name, scheme) }

// Resolve implements filesystem.FS.
func (s *spooledFS) Resolve(path string) (string, error) {
	name, err := s.destination.Resolve(path)
	return scheme + name, err
}

// Owner implements filesystem.FS. Through it the journal keeps each file's token.
func (s *spooledFS) Owner() string { return s.token }

// LocalPath implements filesystem.FS.
func (s *spooledFS) LocalPath(name string) string {
	if !isSpooled(name) {
		return s.destination.LocalPath(name)
	}
	return s.spool.LocalPath(name)
}

// Confined implements filesystem.FS.
func (s *spooledFS) Confined(err error) bool { return s.destination.Confined(err) }

// Probe implements filesystem.FS.
func (s *spooledFS) Probe(ctx context.Context, folder string) error {
	return s.destination.Probe(ctx, strings.TrimPrefix(folder, scheme))
}

// Close implements filesystem.FS.
func (s *spooledFS) Close() { s.destination.Close() }

// Create implements filesystem.FS. It first makes and removes an empty draft, so that
// a bad name, a forbidden folder or an outage shows while the events are in the channel.
func (s *spooledFS) Create(ctx context.Context, name string) (filesystem.File, error) {
	if err := s.failures.inTheWayOf(name); err != nil {
		return nil, fmt.Errorf("an earlier file is not delivered yet: %w", withoutKind(err))
	}
	// The spooled file comes first, since only that leads a recovery to the draft.
	file, err := s.spool.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	err = s.tryDraft(ctx, draftName(name, s.token))
	if err == nil {
		return file, nil
	}
	file.Abort()
	if errors.Is(err, filesystem.ErrUncertain) {
		return nil, err // The sink will call Recover and Remove.
	}
	return nil, errors.Join(err, s.spool.Remove(ctx, name))
}

func (s *spooledFS) tryDraft(ctx context.Context, draft string) error {
	file, err := s.destination.Create(ctx, draft)
	if err != nil {
		return err
	}
	file.Abort()
	if err := s.removeDraft(ctx, draft); err != nil {
		return fmt.Errorf("%w: %w", filesystem.ErrUncertain, err)
	}
	return nil
}

// Recover implements filesystem.FS. It compares no IDs, since nobody else writes to the spool.
func (s *spooledFS) Recover(ctx context.Context, c filesystem.Claim) (int64, error) {
	if !isSpooled(c.Name) {
		return s.destination.Recover(ctx, c)
	}
	s.mu.Lock()
	s.earlierTokens[c.Name] = c.Owner
	s.mu.Unlock()

	file, err := s.spool.Open(c.Name)
	if errors.Is(err, fs.ErrNotExist) {
		// A crash may have come in the middle of discard.
		if err := s.discard(ctx, c.Name); err != nil {
			return 0, err
		}
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if c.ID == 0 {
		return 0, nil // Nothing is committed until the journal has the ID.
	}
	return file.Content.Size(), nil
}

// Truncate implements filesystem.FS.
func (s *spooledFS) Truncate(ctx context.Context, name string, size int64) error {
	if !isSpooled(name) {
		return s.destination.Truncate(ctx, name, size)
	}
	return s.spool.Truncate(ctx, name, size)
}

// Append implements filesystem.FS.
func (s *spooledFS) Append(ctx context.Context, name string, p []byte) error {
	if !isSpooled(name) {
		return s.destination.Append(ctx, name, p)
	}
	return s.spool.Append(ctx, name, p)
}

// CopyStart implements filesystem.Copier. A spooled file never needs it.
func (s *spooledFS) CopyStart(ctx context.Context, from, to string, size int64, trailer string) error {
	copier, canCopy := s.destination.(filesystem.Copier)
	if !canCopy {
		return errors.ErrUnsupported
	}
	return copier.CopyStart(ctx, from, to, size, trailer)
}

// Rename implements filesystem.FS. It is harmless to call it again after a failure or a crash.
func (s *spooledFS) Rename(ctx context.Context, from, to string) error {
	if !isSpooled(from) {
		return s.destination.Rename(ctx, from, to)
	}
	if err := s.deliver(ctx, from, strings.TrimPrefix(to, scheme)); err != nil {
		return err
	}
	return s.discard(ctx, from)
}

// Remove implements filesystem.FS.
func (s *spooledFS) Remove(ctx context.Context, name string) error {
	if !isSpooled(name) {
		return s.destination.Remove(ctx, name)
	}
	if err := s.clearDraft(ctx, s.draftOf(name)); err != nil {
		return err
	}
	return s.discard(ctx, name)
}

// discard removes all that this host has of a file. Its receipt goes last, or a crash
// could leave rows that look undelivered.
func (s *spooledFS) discard(ctx context.Context, name string) error {
	if err := ignoreAbsent(s.spool.Remove(ctx, name)); err != nil {
		return err
	}
	if err := s.removeReceipt(ctx, name); err != nil {
		return err
	}
	s.failures.clear(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.earlierTokens, name)
	return nil
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
