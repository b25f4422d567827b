package taildir

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
)

// These are part of the format of the identity file.
const (
	// window is how many bytes each sum of a position covers.
	window = 1024
	// A sketch has sliceBits of a sum for each of sliceCount slices of the head.
	sliceCount = 16
	sliceBits  = 4
	sliceMask  = 1<<sliceBits - 1
)

// maxEditedSlices is how many slices may differ in a file that is still the same.
const maxEditedSlices = 4

// position is an offset in a file, with the means to tell whether the file is
// still the one in which it was reached. The zero value is the top of any file.
type position struct {
	offset int64
	head   uint32 // the sum of the first bytes before offset
	tail   uint32 // the sum of the last bytes before offset

	// These two tell an edit near the top from another file.
	half   uint32 // as tail, but never reaching into the first half
	sketch uint64 // of the head

	// bare is set if there are no sums yet, as in a position of Flume's.
	bare bool
}

// overlap returns how many bytes before the offset the sums cover.
func (p position) overlap() int { return int(min(p.offset, window)) }

// halfLength returns how many bytes before the offset the sum half covers.
func (p position) halfLength() int { return int(min(p.offset/2, window)) }

// after returns the position n bytes on. data begins overlap bytes before p.
func (p position) after(data []byte, n int) position {
	next := position{offset: p.offset + int64(n), head: p.head, sketch: p.sketch}
	if p.offset < window {
		next.sumHead(data[:next.overlap()])
	}
	end := p.overlap() + n
	next.sumTail(data[end-next.overlap() : end])
	return next
}

func (p *position) sumHead(head []byte) {
	p.head = crc32.ChecksumIEEE(head)
	p.sketch = 0
	for i := range sliceCount {
		slice := head[i*len(head)/sliceCount : (i+1)*len(head)/sliceCount]
		p.sketch = p.sketch<<sliceBits | uint64(crc32.ChecksumIEEE(slice)&sliceMask)
	}
}

func (p *position) sumTail(tail []byte) {
	p.tail = crc32.ChecksumIEEE(tail)
	p.half = p.tail
	if p.halfLength() < len(tail) {
		p.half = crc32.ChecksumIEEE(tail[len(tail)-p.halfLength():])
	}
}

// peek returns n bytes of a file, which are valid until the next call. It fails
// with io.EOF if the file is shorter.
func (t *tailer) peek(r io.ReaderAt, offset int64, n int) ([]byte, error) {
	if cap(t.scratch) < n {
		t.scratch = make([]byte, n)
	}
	got, err := r.ReadAt(t.scratch[:n], offset)
	return t.scratch[:got], err
}

// positionAt returns the position at an offset of a file as it is now.
func (t *tailer) positionAt(r io.ReaderAt, offset int64) (position, error) {
	p := position{offset: offset}
	data, err := t.peek(r, 0, p.overlap())
	if err != nil {
		return p, err
	}
	p.sumHead(data)
	if offset > window {
		data, err = t.peek(r, offset-window, window)
		if err != nil {
			return p, err
		}
	}
	p.sumTail(data)
	return p, nil
}

// sameBytes reports whether two positions were reached through the same bytes.
func (p position) sameBytes(other position) bool {
	return p.offset == other.offset && p.head == other.head && p.tail == other.tail
}

// holds reports whether a file has the bytes that led to p.
func (t *tailer) holds(r io.ReaderAt, p position) bool {
	now, err := t.positionAt(r, p.offset)
	return err == nil && now.sameBytes(p)
}

// wasEdited reports whether the way from an old position to a new one at the same
// offset is no more than a few bytes rewritten near the top. At least one whole
// line must be as it was, since the lines of one log often end alike.
func (t *tailer) wasEdited(r io.ReaderAt, old, now position) bool {
	if old.half != now.half {
		return false
	}
	edited := 0
	for difference := old.sketch ^ now.sketch; difference != 0; difference >>= sliceBits {
		if difference&sliceMask != 0 {
			edited++
		}
	}
	return edited <= maxEditedSlices && t.linesBefore(r, now.offset, min(now.halfLength()+1, int(now.offset))) >= 2
}

// isDistinctive reports whether so much led to p that a file which holds the same
// is a copy. One line could be a header that many files have.
func (t *tailer) isDistinctive(r io.ReaderAt, p position) bool {
	return p.offset >= window || t.linesBefore(r, p.offset, p.overlap()) >= 2
}

// linesBefore counts the line feeds in the n bytes before an offset.
func (t *tailer) linesBefore(r io.ReaderAt, offset int64, n int) int {
	data, _ := t.peek(r, offset-int64(n), n) // What cannot be read counts as none.
	return bytes.Count(data, []byte("\n"))
}

// prove gives sums to a position of Flume's. All that can be asked of the file
// is that a line ends there.
func (t *tailer) prove(f *file) (bool, error) {
	offset := f.read.offset
	if offset > f.size {
		return false, nil
	}
	if offset > 0 && offset < f.size {
		last, err := t.peek(f.handle.text, offset-1, 1)
		if err != nil || last[0] != '\n' {
			return false, err
		}
	}
	p, err := t.positionAt(f.handle.text, offset)
	if err == nil {
		t.startAt(f, p)
	}
	return true, err
}

// lastLineEnd returns the position after the last line feed of a file, or at
// its end if the last line is longer than any event.
func (t *tailer) lastLineEnd(f *file) (position, error) {
	text := f.handle.text
	size, err := t.endOfData(text, 0, f.size)
	if err != nil {
		return position{}, err
	}
	for end := size; size-end <= int64(t.config.MaxLineBytes); end -= 4 * window {
		if end <= 0 {
			return position{}, nil
		}
		from := max(end-4*window, 0)
		data, err := t.peek(text, from, int(end-from))
		if err != nil {
			return position{}, err
		}
		if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
			return t.positionAt(text, from+int64(i)+1)
		}
	}
	return t.positionAt(text, size)
}

// top returns up to n bytes from the top of a file, as peek does.
func (t *tailer) top(r io.ReaderAt, n int) ([]byte, error) {
	data, err := t.peek(r, 0, n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data, err
}
