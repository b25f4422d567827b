package record

import (
	"bytes"
	"errors"
	"io"
)

const (
	// readAhead is how much is read at once, unless one record is larger.
	readAhead = 256 << 10
	// maxKeptWindow keeps one huge record from holding its memory past a Reset.
	maxKeptWindow = 4 * readAhead
)

// Scanner reads the intact records of a file, and steps over whatever else is there.
type Scanner struct {
	// NewestVersion is the latest version of a file to read, if that is not Version.
	NewestVersion uint32

	file     io.ReaderAt
	offset   int64  // just past the last record
	window   []byte // the bytes that were read last
	windowAt int64  // their offset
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
	s.file = file
	s.offset = offset
	s.windowAt = 0
	s.window = s.window[:0]
	if cap(s.window) > maxKeptWindow {
		s.window = nil
	}
}

// Offset returns where the last record ends.
func (s *Scanner) Offset() int64 { return s.offset }

// Next returns the next record that lies wholly before limit, or io.EOF. The bytes
// before limit must not change. Nothing past it is read, so a writer may be at work there.
func (s *Scanner) Next(limit int64) (Record, error) {
	if s.offset == 0 {
		if err := s.skipPreamble(limit); err != nil {
			return Record{}, err
		}
	}

	at := s.offset
	for at+headerSize <= limit {
		p, err := s.read(at, headerSize, limit)
		if err != nil {
			return Record{}, err
		}
		if !isIntactHeader(p, at) {
			at += distanceToNextMagic(p)
			continue
		}

		header := parseHeader(p)
		payloadAt := at + headerSize
		end := payloadAt + int64(header.Size)
		if end > limit {
			break // The record is cut short.
		}
		p, err = s.read(payloadAt, int64(header.Size), limit)
		if err != nil {
			return Record{}, err
		}
		payload := p[:header.Size]
		if Checksum(payload) != header.payloadChecksum {
			at = end // The header is intact, so its size can be trusted.
			continue
		}

		found := Record{Header: header, Payload: payload, Offset: at, Skipped: at - s.offset}
		s.offset = end
		return found, nil
	}
	return Record{}, io.EOF
}

func (s *Scanner) skipPreamble(limit int64) error {
	preamble, err := s.read(0, min(PreambleSize, limit), limit)
	if err != nil {
		return err
	}
	if err := CheckVersion(preamble, max(s.NewestVersion, Version)); err != nil {
		return err
	}
	s.offset = PreambleSize
	return nil
}

// distanceToNextMagic returns the next place, after the start of p, where a record may begin.
func distanceToNextMagic(p []byte) int64 {
	if i := bytes.Index(p[1:], []byte(magic)); i >= 0 {
		return int64(1 + i)
	}
	// The last bytes may be the beginning of a magic.
	return int64(len(p) - (len(magic) - 1))
}

// read returns at least n bytes from an offset. A file that turns out shorter
// than limit gives io.EOF.
func (s *Scanner) read(at, n, limit int64) ([]byte, error) {
	inWindow := s.windowAt <= at && at+n <= s.windowAt+int64(len(s.window))
	if inWindow {
		return s.window[at-s.windowAt:], nil
	}

	size := min(max(n, readAhead), limit-at)
	if capacity := int64(cap(s.window)); capacity < size {
		// Doubling spares a reader that follows a growing file an allocation each time.
		s.window = make([]byte, max(size, min(2*capacity, readAhead)))
	}
	got, err := s.file.ReadAt(s.window[:size], at)
	s.window = s.window[:got]
	s.windowAt = at
	switch {
	case int64(got) >= n:
		return s.window, nil
	case err == nil || errors.Is(err, io.EOF):
		return nil, io.EOF
	default:
		return nil, err
	}
}
