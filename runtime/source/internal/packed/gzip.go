package packed

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"slices"
)

// margin is how many bytes are kept of the top of the text, and from before the
// last read. That is where the sources take their sums.
const margin = 4 << 10

// Text is what a gzip file holds. Reading it in order is cheap. Going back
// further than the start of the last read means unpacking from the top again.
type Text struct {
	file   io.ReaderAt
	stream io.Reader // goes on after kept; nil before the first read
	kept   []byte
	from   int64 // the offset of kept
	top    []byte
}

// NewText returns the text of a gzip file, which may have several members.
func NewText(file io.ReaderAt) *Text { return &Text{file: file} }

func unpack(file io.ReaderAt) (*gzip.Reader, error) {
	return gzip.NewReader(bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 16<<10))
}

// ReadAt implements io.ReaderAt for one goroutine. A file that is cut short
// seems to end there; Measure tells the difference.
func (t *Text) ReadAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if end <= int64(len(t.top)) {
		return copy(p, t.top[offset:]), nil
	}
	err := t.load(offset, end)
	if t.from == 0 && len(t.top) < margin {
		t.top = slices.Clone(t.kept[:min(len(t.kept), margin)])
	}
	n := copy(p, t.kept[min(offset-t.from, int64(len(t.kept))):])
	if n == len(p) {
		return n, nil
	}
	t.stream = nil // Its error would last, though the file may grow.
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// load makes kept reach from a margin before offset to end, as far as it can.
func (t *Text) load(offset, end int64) error {
	if t.stream == nil || offset < t.from {
		t.kept = t.kept[:0]
		t.from = 0
		stream, err := unpack(t.file)
		if err != nil {
			return err
		}
		t.stream = stream
	}
	if end <= t.from+int64(len(t.kept)) {
		return nil
	}

	from := max(offset-margin, t.from)
	dropped := min(from-t.from, int64(len(t.kept)))
	t.kept = slices.Delete(t.kept, 0, int(dropped))
	t.from += dropped
	skipped, err := io.CopyN(io.Discard, t.stream, from-t.from)
	t.from += skipped
	if err != nil {
		return err
	}

	have := len(t.kept)
	want := int(end - t.from)
	t.kept = slices.Grow(t.kept, want-have)
	n, err := io.ReadFull(t.stream, t.kept[have:want])
	t.kept = t.kept[:have+n]
	return err
}

// Measure unpacks a whole gzip file, and returns the size of its text. If the file
// is damaged or unfinished, it returns the size of what precedes that, and an error.
func Measure(ctx context.Context, file io.ReaderAt) (size int64, err error) {
	stream, err := unpack(file)
	if err != nil {
		return 0, err
	}
	for ctx.Err() == nil {
		n, err := io.CopyN(io.Discard, stream, 1<<20)
		size += n
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		if err != nil {
			return size, err
		}
	}
	return size, ctx.Err()
}
