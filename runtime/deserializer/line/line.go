package line

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/internal/scan/newline"
)

// maxEvents bounds the memory that a piece of very short lines takes.
const maxEvents = 16 << 10

type format struct {
	Config
	decoded, encoded []byte
}

// New returns the line deserializer.
func New(c Config) deserializer.Deserializer { return &format{Config: c} }

type reader struct {
	*format
	deserializer.Input
	max int
}

// ReadsInOrder implements deserializer.Sequential.
func (*format) ReadsInOrder() bool { return true }

func (f *format) Open(in deserializer.Input) (deserializer.Reader, error) {
	var head [charset.MaxCharLen]byte
	n, err := in.File.ReadAt(head[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var mark int
	in.Charset, mark = charsetOf(head[:n], in.Charset)
	in.Offset = max(in.Offset, int64(mark))
	limit := min(cmp.Or(in.MaxLineLength, f.MaxLineLength), math.MaxInt/(2*charset.MaxCharLen))
	return &reader{f, in, limit}, nil
}

// charsetOf returns the charset of a file with this head, and the length of its byte
// order mark. A mark overrides only UTF-8, in which the other marks are invalid.
func charsetOf(head []byte, configured charset.Charset) (c charset.Charset, mark int) {
	marked, mark := charset.Marked(head)
	if configured.IsUTF8() || marked.Name() == configured.Name() {
		return marked, mark
	}
	return configured.ForStream(head)
}

func (r *reader) Read(b *event.Batch, resume []int64) ([]int64, error) {
	for want := deserializer.PieceSize; len(b.Events) == 0; want *= 2 {
		data, last, err := r.Piece(b, r.Offset, want)
		if err != nil {
			return resume, err
		}
		var newlines newline.Finder
		newlines.Reset(data, r.Charset)
		for len(data) > 0 && len(b.Events) < maxEvents {
			length, size := r.measure(data, &newlines, last)
			if size == 0 {
				break
			}
			body, err := r.convert(b, data[:length:length])
			if err != nil {
				return resume, err
			}
			b.Add(nil, body)
			data, r.Offset = data[size:], r.Offset+int64(size)
			resume = append(resume, r.Offset)
		}
		if last && len(data) == 0 {
			return resume, io.EOF
		}
	}
	return resume, nil
}

// measure returns the length of the first event in data, without and with its
// line feed. The size is 0 if data ends too soon to tell. As in Flume, a line of
// exactly the limit leaves its line feed to make an empty event.
func (r *reader) measure(data []byte, newlines *newline.Finder, last bool) (length, size int) {
	text := data[:min(len(data), (r.max+2)*charset.MaxCharLen)]
	at, width := newlines.Index(data, len(text))
	if at >= 0 {
		text = text[:at]
	}
	if len(text) >= r.max {
		fit, units := r.Charset.Prefix(text, r.max)
		if units == r.max-1 {
			// Flume would cut between the halves of a surrogate pair.
			if more, _ := r.Charset.Prefix(text[fit:], 2); more > 0 {
				fit, units = cmp.Or(fit, more), r.max
			}
		}
		if units == r.max {
			r.Env.Counter("LineSplitCount").Add(1)
			r.Env.Warn("a line reaches maxLineLength, and is sent in pieces", slog.String("file", r.Path), slog.Int("maxLineLength", r.max))
			return fit, fit
		}
	}
	switch {
	case at >= 0:
		return at, at + width
	case last:
		return len(text), len(text)
	}
	return 0, 0
}

// convert returns the text at the reader's offset in the output charset.
func (r *reader) convert(b *event.Batch, text []byte) (_ []byte, err error) {
	if r.Charset.IsUTF8() && r.OutputCharset.IsUTF8() && scan.ValidUTF8(text) {
		return text, nil
	}
	if r.decoded, err = r.Charset.AppendDecode(r.decoded[:0], text, r.Policy); err != nil {
		if bad, ok := errors.AsType[*charset.DecodeError](err); ok {
			err = fmt.Errorf("invalid %s at byte %d; check inputCharset, or set decodeErrorPolicy = REPLACE", bad.Charset, r.Offset+int64(bad.Offset))
		}
		return nil, err
	}
	r.encoded = r.OutputCharset.AppendEncode(r.encoded[:0], r.decoded)
	return b.Copy(r.encoded), nil
}
