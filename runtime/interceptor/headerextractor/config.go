// Package headerextractor is the interceptor that sets headers from another header.
package headerextractor

import (
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/interceptor/regexextractor"
)

// Config describes a regex_extractor that searches a header, such as the name of
// the event's file, in place of the body. Flume has no such type.
//
//flumec:component interceptor header_extractor
//flumec:varies
type Config struct {
	// The header to search. An event without it passes unchanged.
	Header string `key:"header" flags:"required"`

	Extract regexextractor.Config
}

// Interceptor sets headers from groups.
type Interceptor struct {
	header    string
	extractor *regexextractor.Interceptor
}

// New returns a header_extractor interceptor.
func New(c Config) *Interceptor { return &Interceptor{c.Header, regexextractor.New(c.Extract)} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if value, ok := e.Header(i.header); ok {
		body := e.Body
		e.Body = value
		i.extractor.Intercept(e)
		e.Body = body
	}
	return true
}
