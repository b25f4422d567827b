package exec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/source"
)

const (
	readSize = 64 << 10 // a full pipe
	// maxLine is the longest event. A longer line becomes several.
	maxLine = 16 << 20
)

// withinLine holds the bytes that end no line.
var withinLine = scan.NewSet(func(b byte) bool { return b != '\r' && b != '\n' })

// lineReader cuts a stream at each LF, CR or CRLF.
type lineReader struct {
	env    *component.Env
	out    source.Output
	config Config

	afterCR bool // An LF that comes next ends no line.
	batch   *event.Batch

	// A stop watches these.
	bytesRead atomic.Int64
	putting   atomic.Bool
}

func newLineReader(env *component.Env, out source.Output, c Config) *lineReader {
	return &lineReader{env: env, out: out, config: c}
}

// read puts the lines of r until it ends, and returns how many bytes of a last
// line it left because r was closed under it.
func (l *lineReader) read(ctx context.Context, r io.Reader) (cutOff int) {
	// A charset that extends ASCII is cut as bytes, which keeps bad ones intact.
	wide := len(l.config.Charset.AppendEncode(nil, []byte{'\n'})) > 1
	if wide {
		r = &decoder{from: r, charset: l.config.Charset}
	}
	emit := func(line []byte) {
		if wide {
			line = l.config.Charset.AppendEncode(nil, line)
		}
		l.add(ctx, line)
	}

	var buffer []byte
	for {
		scanned := len(buffer)
		buffer = slices.Grow(buffer, readSize)
		n, err := r.Read(buffer[scanned:cap(buffer)])
		l.bytesRead.Add(int64(n))
		rest := l.cut(buffer[:scanned+n], scanned, emit)
		if len(rest) > maxLine {
			l.env.Warn("a line is too long for one event, and was split", slog.Int("limit", maxLine))
			emit(rest[:maxLine])
			rest = rest[maxLine:]
		}
		if errors.Is(err, os.ErrClosed) {
			cutOff = len(rest)
		} else if err != nil && len(rest) > 0 {
			emit(rest)
		}
		l.put(ctx)
		if err != nil {
			return cutOff
		}
		if len(rest) < scanned+n {
			copy(buffer[:len(rest)], rest)
		}
		buffer = buffer[:len(rest)]
	}
}

// cut emits the whole lines of text, whose first scanned bytes end none, and
// returns the rest.
func (l *lineReader) cut(text []byte, scanned int, emit func([]byte)) []byte {
	hasCR := bytes.IndexByte(text[scanned:], '\r') >= 0
	var feeds scan.LineFeeds
	feeds.Reset(text)
	for ; len(text) > 0; scanned = 0 {
		end := len(text)
		if hasCR {
			end = scan.Span(text, scanned, &withinLine)
		} else if n := feeds.Index(text[scanned:]); n >= 0 {
			end = scanned + n
		}
		if end == len(text) {
			l.afterCR = false
			break
		}
		endsCRLF := l.afterCR && text[0] == '\n'
		if !endsCRLF {
			emit(text[:end])
		}
		l.afterCR = text[end] == '\r'
		text = text[end+1:]
	}
	return text
}

func (l *lineReader) add(ctx context.Context, line []byte) {
	if l.batch == nil {
		l.batch = l.out.NewBatch()
	}
	if l.batch.Add(nil, l.batch.Copy(line)); len(l.batch.Events) >= l.config.BatchSize {
		l.put(ctx)
	}
}

func (l *lineReader) put(ctx context.Context) {
	if l.batch != nil {
		l.putting.Store(true)
		_, _ = l.out.Put(ctx, l.batch) // The agent counts what it cannot keep.
		l.putting.Store(false)
		l.batch = nil
	}
}

// decoder reads UTF-16 or UTF-32 as UTF-8, a line at a time.
type decoder struct {
	from      io.Reader
	charset   charset.Charset
	started   bool
	raw, text []byte
	err       error
}

func (d *decoder) Read(p []byte) (int, error) {
	for len(d.text) == 0 && d.err == nil {
		var n int
		d.raw = slices.Grow(d.raw, readSize)
		n, d.err = d.from.Read(d.raw[len(d.raw):cap(d.raw)])
		if d.raw = d.raw[:len(d.raw)+n]; !d.started {
			if len(d.raw) < charset.MaxCharLen && d.err == nil {
				continue
			}
			d.charset, n = d.charset.ForStream(d.raw)
			d.raw, d.started = d.raw[n:], true
		}
		whole := 0
		for at, size := d.charset.IndexNewline(d.raw); at >= 0; at, size = d.charset.IndexNewline(d.raw[whole:]) {
			whole += at + size
		}
		if d.err != nil {
			whole = len(d.raw)
		} else if whole == 0 && len(d.raw) >= maxLine {
			whole, _ = d.charset.Prefix(d.raw, maxLine/charset.MaxCharLen-1)
		}
		d.text, _ = d.charset.AppendDecode(nil, d.raw[:whole], charset.Replace) // Only Fail fails.
		d.raw = d.raw[whole:]
	}
	if len(d.text) == 0 {
		return 0, d.err
	}
	n := copy(p, d.text)
	d.text = d.text[n:]
	return n, nil
}
