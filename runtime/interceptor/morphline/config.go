// Package morphline is the interceptor that runs a compiled Kite morphline.
package morphline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/value/morphline"
)

// Config describes an interceptor that passes each event through a morphline.
// Headers are its fields, and the body is the field _attachment_body.
//
//flumec:component interceptor org.apache.flume.sink.solr.morphline.MorphlineInterceptor$Builder morphline
//flumec:varies
//flumec:sets *
//flumec:loses -- it drops the events that its morphline does not pass on
//flumec:ignore isIgnoringRecoverableExceptions recoverableExceptionClasses -- no error of these commands goes away on a retry
type Config struct {
	File morphline.File
	// Whether an event on which a command raises an error is dropped and counted, or else set aside.
	ProductionMode bool `key:"isProductionMode" default:"false"`
}

// Interceptor runs a morphline.
type Interceptor struct {
	runner     *morphline.Runner
	production bool
	output     output
	failures   map[string]error // by command, since a filter may fail on most events
}

// output collects what the morphline makes of one event.
type output struct {
	records int
	fields  []morphline.Field // of the first record, as text
}

func (o *output) Emit(r *morphline.Record) bool {
	if o.records++; o.records == 1 {
		for _, f := range r.Fields {
			f.Data = r.Text(f.Value)
			o.fields = append(o.fields, f)
		}
	}
	return true
}

// New returns a morphline interceptor.
func New(c Config) *Interceptor {
	i := &Interceptor{production: c.ProductionMode, failures: map[string]error{}}
	i.runner = morphline.NewRunner(c.File.Program, &i.output)
	return i
}

var errRecords = errors.New("morphline: an interceptor may make only one record of an event")

func (i *Interceptor) failure(command string) error {
	if i.failures[command] == nil {
		i.failures[command] = fmt.Errorf("morphline: the command %s failed", command)
	}
	return i.failures[command]
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	i.output = output{fields: i.output.fields[:0]}
	ok, err := i.runner.Run(&e.Event)
	switch {
	case err != nil && !i.production:
		return e.Reject(fmt.Errorf("morphline: %w", err))
	case i.output.records > 1:
		return e.Reject(errRecords)
	case err != nil:
		e.Fault(fmt.Errorf("morphline: %w", err))
	case !ok:
		e.Fault(i.failure(i.runner.LastCommand()))
	}
	return i.output.records == 1 && become(e, i.output.fields)
}

// become makes e the event that has these fields.
func become(e *event.Draft, fields []morphline.Field) bool {
	has := func(fields []morphline.Field, name string) bool {
		return slices.ContainsFunc(fields, func(f morphline.Field) bool { return f.Name == name })
	}
	for n, f := range fields {
		if has(fields[:n], f.Name) {
			return e.Reject(fmt.Errorf("morphline: the field %.80q has several values, and an event can have only one", f.Name))
		}
	}
	for n := len(e.Headers) - 1; n >= 0; n-- {
		if name := e.Headers[n].Name; name == morphline.Body || !has(fields, name) {
			e.RemoveHeader(name)
		}
	}
	body := e.Body
	e.Body = nil
	for _, f := range fields {
		switch old, had := e.Header(f.Name); {
		case f.Name == morphline.Body && same(f.Data, body):
			e.Body = body
		case f.Name == morphline.Body:
			e.Body = e.Copy(f.Data)
		case !had || !same(f.Data, old):
			e.SetHeader(f.Name, e.Copy(f.Data))
		}
	}
	return true
}

func same(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
