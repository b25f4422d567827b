// Package blob is the handler that makes one event of a request and its content type.
package blob

import (
	"mime"
	"net/http"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/handler/internal/params"
)

// Config describes a handler that makes one event of the body. Its headers are
// Content-Type and the parameters. A posted form becomes parameters, and no body.
//
//flumec:component handler org.apache.flume.sink.solr.morphline.BlobHandler
type Config struct {
	// The largest body. A larger one is answered 413. It cannot be raised above 128 MiB.
	MaxBlobLength int `key:"maxBlobLength" default:"100000000" unit:"bytes" min:"1"`
}

type blob struct{ config Config }

// New returns the handler.
func New(c Config) handler.Handler { return blob{c} }

func (h blob) MaxBody() int { return h.config.MaxBlobLength }

func (blob) Handle(r *http.Request, body []byte, b *event.Batch) error {
	headers, err := params.Append(nil, r.URL.RawQuery)
	contentType := r.Header.Get("Content-Type")
	if kind, _, _ := mime.ParseMediaType(contentType); err == nil && r.Method == http.MethodPost && kind == "application/x-www-form-urlencoded" {
		headers, err = params.Append(headers, string(body))
		body = nil
	}
	if err != nil {
		return err
	}
	e := event.Event{Headers: headers}
	if contentType != "" && !e.Has("Content-Type") {
		headers = append(headers, event.Header{Name: "Content-Type", Value: []byte(contentType)})
	}
	b.Add(headers, body)
	return nil
}
