// Package jsonfilter is the interceptor that drops broken JSON.
package jsonfilter

import (
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/fastjson"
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
	// The grammar: RFC 8259, or all that Alibaba's fastjson 1.2 accepts.
	Syntax string `key:"syntax" default:"strict" oneof:"strict fastjson"`
}

// Interceptor filters events.
type Interceptor struct {
	config  Config
	outline jsonscan.Outline
	strict  []byte // the standard form of a loose body
}

// New returns a json_filter interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c} }

var errTooDeep = fmt.Errorf("json_filter: %w", jsonscan.ErrTooDeep)

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	text := e.Body
	err := i.outline.Read(text)
	isLoose := i.config.Syntax == "fastjson"
	if err == nil {
		e.Parsed = &i.outline
	} else if isLoose {
		i.strict, err = fastjson.AppendStrict(i.strict[:0], text)
		text = i.strict
	}
	if err != nil {
		// A body that is too deep may be valid, so no rule says to drop it.
		return errors.Is(err, jsonscan.ErrTooDeep) && e.Reject(errTooDeep)
	}
	if !i.config.ObjectsOnly {
		return true
	}
	// fastjson's parseObject takes null for an object.
	first := text[jsonscan.Start(text)]
	return first == '{' || isLoose && first == 'n'
}
