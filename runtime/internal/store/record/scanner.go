package record

import (
	"bytes"
	"errors"
	"io"
)

const readAhead = 256 << 10

// Scanner reads the intact records of a file, and steps over whatever else is there.
type Scanner struct {
	// NewestVersion is the latest version of a file to read, if that is not Version.
	NewestVersion uint32

	file   io.ReaderAt
	offset int64 // just past the last record
	window []byte
	base   int64 // the offset of window[0]
}

// Record is an intact record. Its payload lasts until the next call of Next.
type Record struct {
	Header
	Payload []byte
	Offset  int64
	Skipped int64 // how many bytes just before it are no intact record
}

// Reset starts on a file, at the end of a record or at 0.
func (s *Scanner) Reset(file io.ReaderAt, offset int64) {
	if cap(s.window) > 4*readAhead {
		s.window = nil
	}
	*s = Scanner{NewestVersion: s.NewestVersion, file: file, offset: offset, window: s.window[:0]}
}

// Offset returns where the last record ends.
func (s *Scanner) Offset() int64 { return s.offset }

// Next returns the next record that lies wholly before limit, or io.EOF. The
// bytes before limit must not change.
func (s *Scanner) Next(limit int64) (Record, error) {
	if s.offset == 0 {
		preamble, err := s.read(0, min(PreambleSize, limit), limit)
		if err == nil {
			err = checkVersion(preamble, max(s.NewestVersion, Version))
		}
		if err != nil {
			return Record{}, err
		}
		s.offset = PreambleSize
	}
	for at := s.offset; at+HeaderSize <= limit; {
		p, err := s.read(at, HeaderSize, limit)
		if err != nil {
			return Record{}, err
		}
		if !validHeader(p, at) {
			next := bytes.Index(p[1:], []byte(magic))
			if next < 0 {
				next = len(p) - len(magic)
			}
			at += 1 + int64(next)
			continue
		}
		h := Peek(p)
		end := at + HeaderSize + int64(h.Size)
		if end > limit {
			break
		}
		if p, err = s.read(at+HeaderSize, int64(h.Size), limit); err != nil {
			return Record{}, err
		}
		if payload := p[:h.Size]; Checksum(payload) == h.sum {
			r := Record{Header: h, Payload: payload, Offset: at, Skipped: at - s.offset}
			s.offset = end
			return r, nil
		}
		at = end
	}
	return Record{}, io.EOF
}

// read returns at least n bytes from an offset. A file that turns out shorter
// than limit gives io.EOF.
func (s *Scanner) read(at, n, limit int64) ([]byte, error) {
	if at < s.base || at+n > s.base+int64(len(s.window)) {
		size := min(max(n, readAhead), limit-at)
		if int64(cap(s.window)) < size {
			s.window = make([]byte, max(size, min(2*int64(cap(s.window)), readAhead)))
		}
		got, err := s.file.ReadAt(s.window[:size], at)
		s.window, s.base = s.window[:got], at
		if int64(got) < n {
			if err == nil || errors.Is(err, io.EOF) {
				err = io.EOF
			}
			return nil, err
		}
	}
	return s.window[at-s.base:], nil
}
