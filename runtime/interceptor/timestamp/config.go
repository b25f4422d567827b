// Package timestamp is the interceptor that records when an event came.
package timestamp

import "github.com/flumec/flumec/runtime/event"

// Config describes an interceptor that sets a header to the time, in
// milliseconds since the epoch.
//
//flumec:component interceptor timestamp org.apache.flume.interceptor.TimestampInterceptor$Builder
//flumec:varies
type Config struct {
	// The header to set.
	HeaderName string `key:"headerName" default:"timestamp" flags:"header"`
	// Whether an event that has the header keeps its value.
	PreserveExisting bool `key:"preserveExisting" default:"false" flags:"preserves"`
}

// Interceptor sets the time.
type Interceptor struct{ config Config }

// New returns a timestamp interceptor.
func New(c Config) *Interceptor { return &Interceptor{c} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if !i.config.PreserveExisting || !e.Has(i.config.HeaderName) {
		e.SetHeader(i.config.HeaderName, e.Millis())
	}
	return true
}
