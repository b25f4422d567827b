// Package jsonhandler is the handler for lists of events in JSON.
package jsonhandler

import (
	"mime"
	"net/http"
	"strings"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// Config describes the handler for an array of events, each of the form
// {"headers": {"name": "value"}, "body": "text"}. The charset is UTF-8, unless
// the request names UTF-16 or UTF-32; bodies stay in it. It also takes gzip, and
// lines of JSON if the content type is application/x-ndjson.
//
//flumec:component handler org.apache.flume.source.http.JSONHandler
type Config struct{}

type jsonHandler struct{}

// New returns the handler.
func New(Config) handler.Handler { return jsonHandler{} }

// Unzips implements handler.Unzipper.
func (jsonHandler) Unzips() bool { return true }

func (jsonHandler) Handle(r *http.Request, body []byte, b *event.Batch) error {
	var encoding charset.Charset
	contentType := r.Header.Get("Content-Type")
	name := charsetOf(contentType)
	switch strings.ToLower(name) {
	case "", "utf-8", "utf8":
		// Flume reads an array whatever its type is said to be.
		if namesLines(contentType) && jsonscan.At(body, jsonscan.Start(body)) != '[' {
			return parseLines(body, b)
		}
		return parse(body, b)
	case "utf-16":
		encoding = charset.UTF16()
	case "utf-32":
		encoding = charset.UTF32()
	default:
		return handler.Refuse(http.StatusBadRequest, "the charset must be UTF-8, UTF-16 or UTF-32, not %.40q", name)
	}
	text, err := encoding.AppendDecode(nil, body, charset.Fail)
	if err != nil {
		return handler.Refuse(http.StatusBadRequest, "%v", err)
	}
	if err := parse(b.Copy(text), b); err != nil {
		return err
	}
	for i := range b.Events {
		text = encoding.AppendEncode(text[:0], b.Events[i].Body)
		b.Events[i].Body = b.Copy(text)
	}
	return nil
}

// charsetOf returns the charset that a Content-Type names, or "".
func charsetOf(contentType string) string {
	// The usual values need no parsing, which would allocate a map for each request.
	switch contentType {
	case "application/json":
		return ""
	case "application/json; charset=UTF-8", "application/json; charset=utf-8":
		return "UTF-8"
	}
	_, params, _ := mime.ParseMediaType(contentType)
	return params["charset"]
}
