// Package uuid is the interceptor that gives each event an id.
package uuid

import (
	"encoding/hex"

	"github.com/google/uuid"

	"github.com/flumec/flumec/runtime/event"
)

// Config describes an interceptor that sets a header to a random UUID.
//
//flumec:component interceptor org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder uuid
//flumec:varies
type Config struct {
	// The header to set.
	HeaderName string `key:"headerName" default:"id" flags:"header"`
	// What goes before the UUID.
	Prefix string `key:"prefix"`
	// Whether an event that has the header keeps its value.
	PreserveExisting bool `key:"preserveExisting" default:"true" flags:"preserves"`
}

// Interceptor sets an id.
type Interceptor struct {
	config Config
	text   []byte
}

// New returns a UUID interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c, text: []byte(c.Prefix)} }

// The pool saves a system call for each id, which need not be secret. It must be
// enabled before any goroutine makes one.
func init() { uuid.EnableRandPool() }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if i.config.PreserveExisting && e.Has(i.config.HeaderName) {
		return true
	}
	id := uuid.New()
	i.text = hex.AppendEncode(i.text[:len(i.config.Prefix)], id[:4])
	for _, part := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		i.text = hex.AppendEncode(append(i.text, '-'), part)
	}
	e.SetHeader(i.config.HeaderName, e.Copy(i.text))
	return true
}
