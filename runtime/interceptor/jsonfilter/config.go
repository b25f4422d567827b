// Package jsonfilter is the interceptor that drops broken JSON.
package jsonfilter

import (
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// Config describes an interceptor that drops each event whose body is not one
// valid JSON value. Flume has no such type.
//
//flumec:component interceptor json_filter
//flumec:loses -- it drops events by rule
type Config struct {
	// Whether to drop arrays, strings, numbers, true, false and null too.
	ObjectsOnly bool `key:"objectsOnly" default:"false"`
}

// Interceptor filters events.
type Interceptor struct {
	config  Config
	outline jsonscan.Outline
}

// New returns a json_filter interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c} }

var errTooDeep = fmt.Errorf("json_filter: %w", jsonscan.ErrTooDeep)

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if err := i.outline.Read(e.Body); err != nil {
		// A body that is too deep may be valid, so no rule says to drop it.
		return errors.Is(err, jsonscan.ErrTooDeep) && e.Reject(errTooDeep)
	}
	e.Parsed = &i.outline
	return !i.config.ObjectsOnly || e.Body[jsonscan.Start(e.Body)] == '{'
}
