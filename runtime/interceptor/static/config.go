// Package static is the interceptor that sets a fixed header.
package static

import "github.com/flumec/flumec/runtime/event"

// Config describes an interceptor that gives every event the same header.
//
//flumec:component interceptor static org.apache.flume.interceptor.StaticInterceptor$Builder
type Config struct {
	// The header to set.
	Key string `key:"key" default:"key" flags:"header"`
	// Its value.
	Value string `key:"value" default:"value"`
	// Whether an event that has the header keeps its value.
	PreserveExisting bool `key:"preserveExisting" default:"true" flags:"preserves"`
}

// Interceptor sets one header.
type Interceptor struct {
	config Config
	value  []byte
}

// New returns a static interceptor.
func New(c Config) *Interceptor { return &Interceptor{c, []byte(c.Value)} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if !i.config.PreserveExisting || !e.Has(i.config.Key) {
		e.SetHeader(i.config.Key, i.value)
	}
	return true
}
