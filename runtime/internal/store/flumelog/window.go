package flumelog

import (
	"encoding/binary"
	"errors"
	"io"
)

// windowSize is how much of a log one system call reads, at most, unless a
// single record is longer.
const windowSize = 256 << 10

// window holds a stretch of one log.
type window struct {
	log   *log
	start int64
	data  []byte
	peek  [peekSize - frameSize]byte
}

func (w *window) holds(l *log, offset, n int64) bool {
	return w.log == l && offset >= w.start && min(offset+n, l.size) <= w.start+int64(len(w.data))
}

// get returns n bytes of l, or as many as there are, valid until the next call.
// If it must read, it reads at least ahead bytes.
func (w *window) get(l *log, offset, n, ahead int64) ([]byte, error) {
	if offset >= l.size {
		return nil, nil
	}
	if !w.holds(l, offset, n) {
		size := min(max(n, ahead), l.size-offset)
		if room := int64(cap(w.data)); room < size || room > max(size, 4*windowSize) {
			w.data = make([]byte, max(size, min(2*room, windowSize)))
		}
		got, err := l.file.ReadAt(w.data[:size], offset)
		w.log, w.start, w.data = l, offset, w.data[:got]
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	p := w.data[offset-w.start:]
	return p[:min(n, int64(len(p)))], nil
}

// record reads the start of the record at offset, and reports whether one is there.
func (w *window) record(l *log, offset, ahead int64) (r record, ok bool, err error) {
	p, err := w.get(l, offset, peekSize, ahead)
	if len(p) < frameSize || p[0] != markLive && p[0] != markBlanked {
		return r, false, err
	}
	length := int64(binary.BigEndian.Uint32(p[1:]))
	if length < headerSize || length > l.size-offset-frameSize {
		return r, false, nil
	}
	r, ok = parseRecord(w.decrypted(l, p[frameSize:min(frameSize+length, int64(len(p)))]), length)
	r.blanked = p[0] == markBlanked
	if r.kind == kindPut {
		r.event = at(l.id, offset)
	}
	return r, ok, nil
}

// decrypted returns the start of a payload in clear.
func (w *window) decrypted(l *log, p []byte) []byte {
	if l.decrypt != nil {
		p = w.peek[:copy(w.peek[:], p)]
		l.decrypt(p)
	}
	return p
}

// search returns the offset of the first record from offset on. If there is
// none, it returns where the unused end of the log begins.
func (w *window) search(l *log, offset int64) (next int64, found bool, err error) {
	used := offset
	for offset < l.size {
		p, err := w.get(l, offset, 4096, windowSize)
		if len(p) == 0 {
			return used, false, err
		}
		i := 0
		for ; i < len(p) && p[i] != markLive; i++ {
			if p[i] != markUnused {
				used = offset + int64(i) + 1
			}
		}
		if offset += int64(i); i < len(p) {
			if _, ok, err := w.record(l, offset, windowSize); ok || err != nil {
				return offset, ok, err
			}
			offset++
			used = offset
		}
	}
	return used, false, nil
}

// torn reports whether the bytes from offset to used are the start of a record
// that Flume did not finish writing.
func (w *window) torn(l *log, offset, used int64) (bool, error) {
	p, err := w.get(l, offset, peekSize, 0)
	if len(p) < frameSize || p[0] != markLive {
		return len(p) > 0 && p[0] == markLive, err
	}
	size := frameSize + int64(binary.BigEndian.Uint32(p[1:]))
	if r, ok := parseHeader(w.decrypted(l, p[frameSize:])); ok && r.kind != kindPut && size > peekSize {
		return false, nil // It is whole, and its length is damaged.
	}
	return used-offset < size, nil
}
