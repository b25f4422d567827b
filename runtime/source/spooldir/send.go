package spooldir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"syscall"

	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source/internal/writers"
)

// send puts a file's events, from where it was left. Trouble with the file is
// dealt with here, so the error is the output's.
func (s *spooler) send(ctx context.Context, f spooled) error {
	if s.isOwn(f) {
		return nil
	}
	// O_NONBLOCK is for a FIFO that has taken the path since the listing.
	handle, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.fail(f, err)
		}
		return nil
	}
	defer handle.Close() //nolint:errcheck // It was only read.
	if !f.is(handle.Stat()) {
		return nil
	}
	writing := s.writersOf(handle)
	if writing == writers.Some {
		s.env.Warn("a file is still open for writing, and waits until it is closed", slog.String("file", f.path))
		return nil
	}
	f.mayGrow = writing == writers.Unknown
	contents, err := s.contents(ctx, handle, f.size)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		s.fail(f, err)
		return nil
	}

	in := deserializer.Input{
		File: contents, Path: f.path,
		Charset: s.config.InputCharset, Policy: s.config.policy(), Env: s.env,
	}
	if s.config.BufferMaxLineLength != nil {
		in.MaxLineLength = *s.config.BufferMaxLineLength
	}
	var begun bool
	var reader deserializer.Reader
	if in.Offset, begun, err = s.resumeAt(f, in.File); err == nil {
		reader, err = s.config.Deserializer.Open(in)
	}
	if err != nil {
		s.fail(f, err)
		return nil
	}

	s.env.Milestone("reading a file", slog.String("file", f.path), slog.Int64("position", in.Offset))
	s.busy[f.path] = true
	end := step{file: f, outcome: interrupted}
	defer func() {
		end.mark = s.lastMark
		s.steps = append(s.steps, end)
	}()
	headers := s.headers(f)
	numbers := s.numberFrom(in.Offset, f, in.File)
	for ; ctx.Err() == nil; s.settle() {
		b := s.out.NewBatch()
		resume, err := reader.Read(b, s.resume[:0])
		if err != nil && !f.is(handle.Stat()) {
			b.Release() // The writer is not done, so the last line may be half of one.
			return nil
		}
		last := errors.Is(err, io.EOF)
		if last && !begun && len(b.Events) == 0 {
			b.Add(nil, nil) // As in Flume, an empty file is one empty event.
			resume = append(resume, 0)
		}
		s.resume, begun = resume, true
		addHeaders(b, headers)
		s.addRun(b, &numbers, f, in.File)
		if err := s.put(ctx, b, f, in.File); err != nil {
			return err
		}
		if last {
			end.outcome = finished
			break
		} else if err != nil {
			s.fail(f, err)
			break
		}
	}
	return nil
}

// is reports whether the result of a Stat is still of this version.
func (v version) is(info fs.FileInfo, err error) bool { return err == nil && versionOf(info) == v }

// put sends a batch, and notes how far into the file the channels took it.
func (s *spooler) put(ctx context.Context, b *event.Batch, f spooled, file io.ReaderAt) error {
	size := event.Size(b.Events)
	// A format that cannot resume at every event would repeat those of half a batch.
	patience := ctx
	if hasRepeats(s.resume) {
		patience = context.WithoutCancel(ctx)
	}
	receipt, err := s.out.Put(patience, b)
	s.pacer.After(ctx, s.out, receipt.Mark, size)
	if receipt.Events > 0 {
		s.lastMark = receipt.Mark
		// If the file cannot be read now, its progress stays where it was.
		if p, err := progressAt(file, s.resume[receipt.Events-1]); err == nil {
			s.steps = append(s.steps, step{mark: receipt.Mark, file: f, progress: p})
		}
	}
	for err == nil && len(s.steps) >= maxSteps && ctx.Err() == nil {
		s.await(ctx, saveInterval)
		s.settle()
	}
	return err
}

func hasRepeats(offsets []int64) bool {
	for i := 1; i < len(offsets); i++ {
		if offsets[i] == offsets[i-1] {
			return true
		}
	}
	return false
}

func (s *spooler) headers(f spooled) (headers []event.Header) {
	if s.config.FileHeader {
		headers = event.Set(headers, s.config.FileHeaderKey, []byte(f.path))
	}
	if s.config.BasenameHeader {
		headers = event.Set(headers, s.config.BasenameHeaderKey, []byte(f.name))
	}
	return slices.Clip(headers)
}

// addHeaders sets headers over any that the deserializer gave. Events that
// shared their headers still do.
func addHeaders(b *event.Batch, headers []event.Header) {
	if len(headers) == 0 {
		return
	}
	var from []event.Header
	to := headers
	for i := range b.Events {
		e := &b.Events[i]
		if !event.SameHeaders(e.Headers, from) {
			from = e.Headers
			to = append(b.NewHeaders(len(from)+len(headers)), from...)
			for _, h := range headers {
				to = event.Set(to, h.Name, h.Value)
			}
		}
		e.Headers = to
	}
}
