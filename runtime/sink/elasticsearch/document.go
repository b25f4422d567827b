package elasticsearch

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

const maxIndexName = 255

var errIndexName = errors.New("invalid index name")

// encoder turns events into the lines of a bulk request.
type encoder struct {
	index          *escape.Expander
	dated, dynamic bool

	name, lastName []byte
	action         []byte // the line for lastName
}

// appendItem appends the two lines of an event.
func (c *encoder) appendItem(dst []byte, e *event.Event, now time.Time) (_ []byte, err error) {
	if c.name, err = c.index.Append(c.name[:0], e); err != nil {
		return nil, err
	}
	if c.dated {
		stamp := e.Value("timestamp")
		if isBlank(stamp) {
			stamp = e.Value("@timestamp")
		}
		if !isBlank(stamp) {
			if now, err = parseMillis(stamp); err != nil {
				return nil, err
			}
		}
		c.name = append(c.name, '-')
		c.name = now.UTC().AppendFormat(c.name, time.DateOnly)
	}
	if c.action == nil || !bytes.Equal(c.name, c.lastName) {
		// The server would take <...> as date arithmetic, and host:name as another cluster.
		if len(c.name) == 0 || len(c.name) > maxIndexName || bytes.ContainsAny(c.name, `\/*?"<>| ,#:`) {
			return nil, fmt.Errorf("%w %.80q", errIndexName, c.name)
		}
		// With no id, create is the same as index, and data streams accept it too.
		c.action = append(appendString(append(c.action[:0], `{"create":{"_index":`...), c.name), "}}\n"...)
		c.lastName = append(c.lastName[:0], c.name...)
	}
	if dst = append(dst, c.action...); c.dynamic {
		return appendDynamic(dst, e), nil
	}
	return appendLogstash(dst, e)
}

func isBlank(p []byte) bool { return len(bytes.TrimSpace(p)) == 0 }

func parseMillis(stamp []byte) (time.Time, error) {
	millis, err := strconv.ParseInt(string(stamp), 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: %.40q is not milliseconds since 1970", escape.ErrTimestamp, stamp)
	}
	return time.UnixMilli(millis).UTC(), nil
}

func appendDynamic(dst []byte, e *event.Event) []byte {
	dst = appendValue(append(dst, `{"body":`...), e.Body)
	for _, h := range e.Headers {
		if h.Name == "body" {
			h.Name = "body_header" // The server refuses a key that comes twice.
		}
		dst = appendHeader(append(dst, ','), h)
	}
	return append(dst, "}\n"...)
}

var logstashFields = [...]struct{ header, field string }{
	{"source", "@source"}, {"type", "@type"}, {"host", "@source_host"}, {"src_path", "@source_path"},
}

func appendLogstash(dst []byte, e *event.Event) ([]byte, error) {
	dst = appendValue(append(dst, `{"@message":`...), e.Body)
	if stamp := e.Value("timestamp"); !isBlank(stamp) && isBlank(e.Value("@timestamp")) {
		t, err := parseMillis(stamp)
		if err != nil {
			return nil, err
		}
		dst = append(t.AppendFormat(append(dst, `,"@timestamp":"`...), "2006-01-02T15:04:05.000Z"), '"')
	}
	for _, f := range logstashFields {
		if value := e.Value(f.header); !isBlank(value) && isBlank(e.Value(f.field)) {
			dst = appendHeader(append(dst, ','), event.Header{Name: f.field, Value: value})
		}
	}
	dst = append(dst, `,"@fields":{`...)
	for i, h := range e.Headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendHeader(dst, h)
	}
	return append(dst, "}}\n"...), nil
}

func appendHeader(dst []byte, h event.Header) []byte {
	return appendValue(append(appendString(dst, []byte(h.Name)), ':'), h.Value)
}

// appendValue appends a JSON object as it is, on one line, and anything else as a string.
func appendValue(dst, value []byte) []byte {
	start := jsonscan.Start(value)
	if jsonscan.At(value, start) != '{' || jsonscan.Finish(value, jsonscan.Value(value, start, 0)) != nil || !utf8.Valid(value) {
		return appendString(dst, value)
	}
	for line := range bytes.SplitSeq(value[start:], []byte{'\n'}) {
		dst = append(dst, line...)
	}
	return dst
}

// appendString appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
func appendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	dst = append(dst, '"')
	done := 0
	for i, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		if dst, done = append(dst, text[done:i]...), i+1; b < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		} else {
			dst = append(dst, '\\', b)
		}
	}
	return append(append(dst, text[done:]...), '"')
}
