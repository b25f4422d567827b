package jsonhandler

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
	"github.com/flumec/flumec/runtime/internal/wire/jsonwrite"
)

// namesLines reports whether a Content-Type is one of those in use for lines of JSON.
func namesLines(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case "application/x-ndjson", "application/ndjson", "application/jsonl", "application/jsonlines", "application/x-jsonlines":
		return true
	}
	return false
}

// lineReader makes an event of each line. A line of the form that the json serializer
// writes is that event. Any other is a body as it stands, so that no member is lost.
type lineReader struct {
	batch   *event.Batch
	builder *intake.Builder
	outline jsonscan.Outline
	spare   []byte
}

func parseLines(text []byte, b *event.Batch) error {
	r := lineReader{batch: b, builder: intake.NewBuilder()}
	defer r.builder.Release()
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		number++
		line = bytes.Trim(line, " \t\r\n")
		if len(line) == 0 {
			continue
		}
		if err := r.outline.Read(line); err != nil {
			return handler.Refuse(http.StatusBadRequest, "line %d: %v", number, err)
		}
		body, isEvent := r.event(line)
		if !isEvent {
			r.builder.Reset()
			body = line
		}
		if err := r.builder.Add(b, body[:len(body):len(body)]); err != nil {
			return handler.Refuse(http.StatusRequestEntityTooLarge, "%v", err)
		}
	}
	return nil
}

// event gives the builder the headers of the outlined line, and returns its body.
func (r *lineReader) event(line []byte) (body []byte, ok bool) {
	bodies := 0
	for _, m := range r.outline.Members {
		value := line[m.Start:m.End]
		switch string(line[m.KeyStart+1 : m.KeyEnd-1]) {
		case jsonwrite.Body:
			bodies++
			body, ok = value, true
			if value[0] != '{' && value[0] != '[' {
				body, ok = r.text(value)
			}
		case jsonwrite.Body + jsonwrite.Base64Suffix:
			bodies++
			body, ok = r.binary(value)
		case jsonwrite.Headers:
			ok = r.headers(value, r.text, r.text)
		case jsonwrite.HeadersBase64:
			ok = r.headers(value, r.text, r.binary)
		case jsonwrite.HeadersBase64Names:
			ok = r.headers(value, r.binary, r.binary)
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
	}
	return body, bodies == 1
}

// decoder returns the bytes that a JSON value stands for, if it has the right form.
type decoder func(value []byte) ([]byte, bool)

func (r *lineReader) headers(object []byte, decodeName, decodeValue decoder) bool {
	if object[0] != '{' {
		return false
	}
	for items := jsonscan.ItemsOf(object); items.Next(); {
		name, nameOK := decodeName(items.Key)
		value, valueOK := decodeValue(items.Value)
		if !nameOK || !valueOK {
			return false
		}
		before := r.builder.Len()
		err := r.builder.Set(name, value)
		isRepeat := r.builder.Len() == before
		if err != nil || isRepeat {
			return false
		}
	}
	return true
}

// text leaves the line as it is, since that may yet become the body.
func (r *lineReader) text(value []byte) ([]byte, bool) {
	if value[0] != '"' {
		return nil, false
	}
	if !jsonscan.Escaped(value) {
		end := len(value) - 1
		return value[1:end:end], true
	}
	r.spare = jsonscan.AppendText(r.spare[:0], value)
	return r.batch.Copy(r.spare), true
}

func (r *lineReader) binary(value []byte) ([]byte, bool) {
	encoded, ok := r.text(value)
	decoded, err := base64.StdEncoding.AppendDecode(r.spare[:0], encoded)
	r.spare = decoded
	return r.batch.Copy(decoded), ok && err == nil
}
