// Package rawbody is the handler that makes one event of a request's body and query.
package rawbody

import (
	"net/http"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/handler/internal/params"
)

// Config describes a handler that makes one event of the body, whatever its
// type. Its headers are the parameters in the URL.
//
//flumec:component handler org.apache.flume.source.http.BLOBHandler
type Config struct {
	// Parameters that a request must have, separated by commas.
	Mandatory []string `key:"mandatoryParameters" sep:","`
}

type rawBody struct{ config Config }

// New returns the handler.
func New(c Config) handler.Handler { return rawBody{c} }

func (h rawBody) Handle(r *http.Request, body []byte, b *event.Batch) error {
	headers, err := params.Append(nil, r.URL.RawQuery)
	if err != nil {
		return err
	}
	e := event.Event{Headers: headers}
	for _, name := range h.config.Mandatory {
		if !e.Has(name) {
			return handler.Refuse(http.StatusBadRequest, "the request lacks the parameter %q", name)
		}
	}
	b.Add(headers, body)
	return nil
}
