package taildir

import (
	"bytes"
	"io"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

// NUL bytes stand where nothing was written. At the end of a file they are space
// that its writer has claimed and will fill, as one that maps the file does. Before
// other bytes they are a hole: the file was cut under a writer that keeps its own
// offset, or a writer died and the next began after the space that it had claimed.
const (
	// minPadding is more NULs than any line of text begins with.
	minPadding = 4
	// minHole is how many NULs end a line that they interrupt.
	minHole = 512
	// holeWait is how long NULs must stay before other bytes to count as a hole,
	// since the bytes of one write need not appear in order.
	holeWait = time.Second
	// searchPause is how many times longer than a search for holes the pause after it is.
	searchPause = 500
	searchSize  = 32 << 10
)

// sizedFile is how far a file that was given its size first has been filled.
type sizedFile struct {
	filled int64
	// The last search found bytes up to beyond, at the time searched.
	beyond     int64
	searched   time.Time
	searchSize int64 // the size of the file then
	nextSearch time.Time
}

// mayHideLines reports whether bytes were found that wait behind a possible hole.
func (s *sizedFile) mayHideLines() bool { return s != nil && s.beyond > s.filled }

// measureFilled finds out whether a file ends in unwritten space, and where that begins.
func (t *tailer) measureFilled(f *file) error {
	text, unit := f.handle.text, f.layout.encoding.unit()
	size := f.size - f.size%unit
	if size <= f.seen {
		f.layout.sized = nil
		return nil
	}
	last, err := t.peek(text, size-unit, int(unit))
	if err != nil {
		return err
	}
	if leadingNULs(last) < len(last) {
		f.layout.sized = nil
		return nil
	}

	if f.layout.sized == nil {
		f.layout.sized = &sizedFile{filled: f.seen}
	}
	s := f.layout.sized
	if time.Since(s.searched) >= holeWait {
		s.filled = max(s.filled, s.beyond)
	}
	s.filled = min(s.filled, size)
	s.beyond = min(s.beyond, size)
	s.filled, err = t.firstNUL(text, roundUp(s.filled, unit), size, unit)
	if err != nil {
		return err
	}
	if s.mayHideLines() || size == s.searchSize && time.Now().Before(s.nextSearch) {
		return nil
	}
	began := time.Now()
	beyond, err := t.endOfData(text, s.filled, size)
	s.beyond = roundUp(beyond, unit)
	s.searched = time.Now()
	s.searchSize = size
	s.nextSearch = s.searched.Add(max(holeWait, searchPause*s.searched.Sub(began)))
	return err
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// firstNUL returns the offset of the first NUL character in a range, or its end.
func (t *tailer) firstNUL(r io.ReaderAt, from, to, unit int64) (int64, error) {
	var nul [4]byte
	for from < to {
		data, err := t.peek(r, from, int(min(to-from, searchSize)))
		if err != nil {
			return from, err
		}
		for at := int64(0); at < int64(len(data)); {
			i := bytes.Index(data[at:], nul[:unit])
			if i < 0 {
				break
			}
			at += int64(i)
			if at%unit == 0 {
				return from + at, nil
			}
			at = roundUp(at, unit)
		}
		from += int64(len(data))
	}
	return to, nil
}

// endOfData returns the offset after the last byte in a range that is not NUL, or its start.
func (t *tailer) endOfData(r io.ReaderAt, from, to int64) (int64, error) {
	for to > from {
		start := max(to-searchSize, from)
		data, err := t.peek(r, start, int(to-start))
		if err != nil {
			return from, err
		}
		if bytes.Count(data, []byte{0}) < len(data) {
			return start + int64(len(bytes.TrimRight(data, "\x00"))), nil
		}
		to = start
	}
	return from, nil
}

func leadingNULs(data []byte) int {
	n := 0
	for n < len(data) && data[n] == 0 {
		n++
	}
	return n
}

// paddingAt returns how many bytes to skip at the start of a line, at an index of
// data. NULs just before the index are part of the same run.
func paddingAt(data []byte, at, unit int) int {
	n := leadingNULs(data[at:])
	n -= n % unit
	continued := at >= minPadding && leadingNULs(data[at-minPadding:at]) == minPadding
	if n >= minPadding || continued {
		return n
	}
	return 0
}

// indexHole returns the index of the first run of minHole NULs, or -1. In text
// without NULs it looks at one byte in minHole.
func indexHole(data []byte) int {
	for probe := minHole - 1; probe < len(data); probe += minHole {
		if data[probe] != 0 {
			continue
		}
		start := len(bytes.TrimRight(data[:probe], "\x00"))
		if leadingNULs(data[start:min(start+minHole, len(data))]) == minHole {
			return start
		}
	}
	return -1
}

// trimPadding takes shorter holes off the start of events.
func (t *tailer) trimPadding(events []event.Event) {
	for i := range events {
		body := events[i].Body
		if len(body) < minPadding || body[0] != 0 {
			continue
		}
		n := paddingAt(body, 0, 1)
		events[i].Body = body[n:]
		t.padding.Add(int64(n))
	}
}
