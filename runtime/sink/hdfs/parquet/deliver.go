package parquet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// A spooled file is delivered in four steps, each of which is on the disk before the next:
//
//  1. The draft is written: the Parquet file, at the destination under a hidden name.
//  2. The receipt is written beside the spooled file. It says that the draft is whole.
//  3. The draft gets its last name.
//  4. The spooled file is removed, and then the receipt.
//
// So a later try can tell where an earlier one ended. With no receipt, it begins again.
// With a receipt and a draft, it renames that. With a receipt alone, the file has been
// delivered, even if a reader has since moved it away.

// draftName returns a name that only one sink can have. Its dot hides it from Hadoop's
// readers, and its end from a pattern such as *.parquet.
func draftName(name, token string) string {
	folder, base := filepath.Split(strings.TrimPrefix(name, scheme))
	return folder + "." + base + "." + token
}

func (s *spooledFS) draftOf(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token, recovered := s.earlierTokens[name]; recovered {
		return draftName(name, token)
	}
	return draftName(name, s.token)
}

// deliver does the first three steps.
func (s *spooledFS) deliver(ctx context.Context, name, to string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	owner, isWritten, err := s.readReceipt(ctx, name)
	if err != nil {
		return withoutKind(err)
	}
	if isWritten {
		err = s.adoptDraft(ctx, name, owner)
	} else {
		err = s.writeDraft(ctx, name)
	}
	if err != nil {
		return withoutKind(err)
	}

	err = s.destination.Rename(ctx, s.draftOf(name), to)
	switch {
	case errors.Is(err, fs.ErrExist):
		return err // The sink tries another number.
	case errors.Is(err, fs.ErrNotExist) && isWritten:
		return nil // An earlier try has renamed it.
	case errors.Is(err, fs.ErrNotExist):
		// Somebody has deleted the draft, so the next try must write another.
		return withoutKind(errors.Join(err, s.removeReceipt(ctx, name)))
	}
	return s.blameDestination(name, err)
}

// withoutKind keeps an error from passing for a spooled file that is gone, which the
// sink would forget, or for a last name that is taken.
func withoutKind(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return errors.New(err.Error())
	}
	return err
}

// adoptDraft says which run wrote a draft. By that, S3 knows an upload that was not answered.
func (s *spooledFS) adoptDraft(ctx context.Context, name, owner string) error {
	_, err := s.destination.Recover(ctx, filesystem.Claim{Name: s.draftOf(name), Owner: owner})
	return s.blameDestination(name, ignoreAbsent(err))
}

// blameDestination notes an error of the destination's, unless it is nil, and returns it.
func (s *spooledFS) blameDestination(name string, err error) error {
	if err != nil && !errors.Is(err, filesystem.ErrForeign) {
		s.failures.note(name, failure{cause: err, confined: s.destination.Confined(err)})
	}
	return err
}

// writeDraft writes the draft and then its receipt.
func (s *spooledFS) writeDraft(ctx context.Context, name string) error {
	draft := s.draftOf(name)
	if s.wasRecovered(name) {
		if err := s.clearDraft(ctx, draft); err != nil {
			return s.blameDestination(name, err)
		}
	}
	file, err := s.destination.Create(ctx, draft)
	if err != nil {
		return s.blameDestination(name, err)
	}

	out := &draftWriter{ctx: ctx, file: file}
	err = s.convertInTurn(ctx, name, out)
	if err == nil {
		err = out.finish()
	}
	if err == nil {
		return s.writeReceipt(ctx, name, s.destination.Owner())
	}
	file.Abort()
	_ = s.removeDraft(ctx, draft) // That frees its room. The next try would do it too.
	if out.err != nil {
		return s.blameDestination(name, out.err)
	}
	return err // A fault of this one spooled file holds up no other.
}

// wasRecovered is true at each try but the first, since the sink calls Recover before those.
func (s *spooledFS) wasRecovered(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, recovered := s.earlierTokens[name]
	return recovered
}

func (s *spooledFS) convertInTurn(ctx context.Context, name string, out *draftWriter) error {
	s.converting <- struct{}{}
	defer func() { <-s.converting }()
	rows, err := s.spool.Open(name)
	if err != nil {
		return err
	}
	defer rows.Close()
	err = convert(ctx, out, rows.Content, s.codec)
	if errors.Is(err, errDamaged) {
		return fmt.Errorf("%s: %w", rows.File.Name(), err)
	}
	return err
}

// clearDraft removes what an earlier try may have left.
func (s *spooledFS) clearDraft(ctx context.Context, draft string) error {
	// Only Recover tells that hdfs.path has since moved to another kind of file system.
	_, err := s.destination.Recover(ctx, filesystem.Claim{Name: draft, Owner: s.destination.Owner()})
	if errors.Is(err, filesystem.ErrForeign) {
		return err
	}
	return s.removeDraft(ctx, draft)
}

func (s *spooledFS) removeDraft(ctx context.Context, draft string) error {
	return ignoreAbsent(s.destination.Remove(ctx, draft))
}

// draftWriter is the io.Writer of a draft.
type draftWriter struct {
	ctx  context.Context
	file filesystem.File
	err  error // the destination's
}

func (w *draftWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		w.err = w.file.Write(w.ctx, p)
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// finish closes the draft, which must then survive a power cut, since the spool will be gone.
func (w *draftWriter) finish() error {
	w.err = closeSafely(w.ctx, w.file)
	return w.err
}

// closeSafely flushes a file, syncs it if it is local, and closes it. After an error it must be aborted.
func closeSafely(ctx context.Context, file filesystem.File) error {
	if err := file.Flush(ctx); err != nil {
		return err
	}
	if local, isLocal := file.(filesystem.LocalFile); isLocal {
		if err := local.Sync(); err != nil {
			return err
		}
	}
	return file.Close(ctx)
}
