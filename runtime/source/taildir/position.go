package taildir

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
)

// window is how many bytes each sum of a position covers. It is part of the
// format of the identity file.
const window = 1024

// position is an offset in a file, with the means to tell whether the file is
// still the one in which it was reached. The zero value is the top of any file.
type position struct {
	offset int64
	head   uint32 // the sum of the first bytes before offset
	tail   uint32 // the sum of the last bytes before offset
}

// overlap returns how many bytes before the offset the sums cover.
func (p position) overlap() int { return int(min(p.offset, window)) }

// after returns the position n bytes on. data begins overlap bytes before p.
func (p position) after(data []byte, n int) position {
	next := position{offset: p.offset + int64(n), head: p.head}
	end := p.overlap() + n
	if p.offset < window {
		next.head = crc32.ChecksumIEEE(data[:next.overlap()])
	}
	next.tail = crc32.ChecksumIEEE(data[end-next.overlap() : end])
	return next
}

// peek returns n bytes of a file, which are valid until the next call. It fails
// with io.EOF if the file is shorter.
func (t *tailer) peek(r io.ReaderAt, offset int64, n int) ([]byte, error) {
	if cap(t.scratch) < n {
		t.scratch = make([]byte, n)
	}
	_, err := r.ReadAt(t.scratch[:n], offset)
	return t.scratch[:n], err
}

func (t *tailer) sum(r io.ReaderAt, offset int64, n int) (uint32, error) {
	data, err := t.peek(r, offset, n)
	return crc32.ChecksumIEEE(data), err
}

// positionAt returns the position at an offset of a file as it is now.
func (t *tailer) positionAt(r io.ReaderAt, offset int64) (p position, err error) {
	p.offset = offset
	if p.head, err = t.sum(r, 0, p.overlap()); err != nil || offset <= window {
		p.tail = p.head
		return p, err
	}
	p.tail, err = t.sum(r, offset-window, window)
	return p, err
}

// holds reports whether a file still has the bytes that led to p.
func (t *tailer) holds(r io.ReaderAt, p position) (bool, error) {
	now, err := t.positionAt(r, p.offset)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return now == p, err
}

// beginsLike reports whether a file begins as the one in which p was reached.
func (t *tailer) beginsLike(r io.ReaderAt, p position) bool {
	head, err := t.sum(r, 0, p.overlap())
	return err == nil && p.offset > 0 && head == p.head
}

// prove gives sums to a position of Flume's. All that can be asked of the file
// is that a line ends there.
func (t *tailer) prove(f *file) (bool, error) {
	offset := f.read.offset
	if offset > f.size {
		return false, nil
	}
	if offset > 0 && offset < f.size {
		if last, err := t.peek(f.handle, offset-1, 1); err != nil || last[0] != '\n' {
			return false, err
		}
	}
	p, err := t.positionAt(f.handle, offset)
	if err == nil {
		f.startAt(p)
	}
	return true, err
}

// lastLineEnd returns the position after the last line feed of a file, or at
// its end if the last line is longer than any event.
func (t *tailer) lastLineEnd(f *file) (position, error) {
	for end := f.size; f.size-end <= int64(t.config.MaxLineBytes); end -= 4 * window {
		if end <= 0 {
			return position{}, nil
		}
		from := max(end-4*window, 0)
		data, err := t.peek(f.handle, from, int(end-from))
		if err != nil {
			return position{}, err
		}
		if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
			return t.positionAt(f.handle, from+int64(i)+1)
		}
	}
	return t.positionAt(f.handle, f.size)
}
