package taildir

import (
	"bytes"
	"log/slog"
	"sync/atomic"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// maxEvents bounds the memory that a piece of very short lines takes.
const maxEvents = 16 << 10

// flush says what at the end of a file has waited long enough.
type flush int

const (
	flushNothing flush = iota
	flushRecord        // whole lines, though more might have joined them
	flushAll           // also a line with no line feed
)

// cutter slices bytes into events.
type cutter struct {
	Multiline
	max    int
	env    *component.Env
	splits *atomic.Int64
	ends   []int
}

func (c *cutter) joins() bool { return c.Start != nil || c.Continue != nil }

// cut adds to b up to limit events that point into data. It returns the offset
// after each, in a slice that is valid until the next call.
func (c *cutter) cut(b *event.Batch, headers []event.Header, data []byte, flush flush, limit int) []int {
	if c.joins() {
		c.ends = c.records(b, headers, data, flush, limit)
	} else {
		c.ends = c.lines(b, headers, data, flush, limit)
	}
	return c.ends
}

func (c *cutter) lines(b *event.Batch, headers []event.Header, data []byte, flush flush, limit int) []int {
	ends, at := c.wholeLines(b, headers, data, limit)
	for len(ends) < limit {
		rest := data[at:]
		length := bytes.IndexByte(rest[:min(len(rest), c.max)], '\n')
		size := length + 1
		if length < 0 {
			if length, size = c.line(rest, flush); size == 0 {
				break
			} else if length == size && size < len(rest) {
				c.split()
			}
		} else if length > 0 && rest[length-1] == '\r' {
			length--
		}
		at += size
		b.Add(headers, rest[:length:length])
		ends = append(ends, at)
	}
	return ends
}

// line measures the first line of data, without and with its ending. The size
// is 0 if it is unfinished. A line over the limit is cut between characters.
func (c *cutter) line(data []byte, flush flush) (length, size int) {
	longest := c.max + len("\r\n")
	if i := bytes.IndexByte(data[:min(len(data), longest)], '\n'); i >= 0 {
		if length = len(bytes.TrimSuffix(data[:i], []byte("\r"))); length <= c.max {
			return length, i + 1
		}
	} else if len(data) < longest && flush != flushAll {
		return 0, 0
	} else if len(data) <= c.max {
		return len(data), len(data)
	}
	for length = c.max; length > c.max-utf8.UTFMax; length-- {
		if utf8.RuneStart(data[length]) {
			return length, length
		}
	}
	return c.max, c.max
}

func (c *cutter) split() {
	c.splits.Add(1)
	c.env.Warn("a line or record is longer than maxLineBytes, and is sent in pieces", slog.Int("maxLineBytes", c.max))
}

func (c *cutter) records(b *event.Batch, headers []event.Header, data []byte, flush flush, limit int) []int {
	ends := c.ends[:0]
	start, end, at := 0, 0, 0 // of the record, of its last line's text, and of the next line
	emit := func() {
		body := data[start:end:end]
		if bytes.Contains(body, []byte("\r\n")) {
			body = bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n"))
		}
		b.Add(headers, body)
		ends, start = append(ends, at), at
	}
	for len(ends) < limit {
		length, size := c.line(data[at:], flush)
		switch {
		case size == 0:
			if at > start && flush != flushNothing {
				emit()
			}
			return ends
		case at == start:
		case end == at: // The record is a piece of a line.
			c.split()
			emit()
		case c.begins(data[at : at+length]):
			emit()
		case at+length-start > c.max:
			c.split()
			emit()
		}
		end, at = at+length, at+size
	}
	return ends
}

func (c *cutter) begins(line []byte) bool {
	if c.Continue != nil && c.matches(c.Continue, line) {
		return false
	}
	return c.Start == nil || c.matches(c.Start, line)
}

func (c *cutter) matches(m regex.Matcher, line []byte) bool {
	matched, err := m.Match(line)
	if err != nil {
		c.env.Warn("a multiline pattern gave up on a line, which counts as no match", component.Err(err))
	}
	return matched
}
