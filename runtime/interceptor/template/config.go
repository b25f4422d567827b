// Package template is the interceptor that builds text from headers and the time.
package template

import (
	"fmt"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
)

// Config describes an interceptor that sets headers, and puts text around the
// body, from templates with the escapes of hdfs.path. Flume has no such type.
//
//flumec:component interceptor template
//flumec:varies
//flumec:varies body
type Config struct {
	// One key for each header to set. Each sees the headers as they were before any is set.
	Headers []Header `key:"headers.*"`
	// What goes before the body.
	Prefix escape.Template `key:"bodyPrefix" clock:"UseLocalTimeStamp"`
	// What goes after the body.
	Suffix escape.Template `key:"bodySuffix" clock:"UseLocalTimeStamp"`
	// Whether the time is the clock's, or else that of the header timestamp.
	UseLocalTimeStamp bool `key:"useLocalTimeStamp" default:"false"`
}

// Header is one header to set.
type Header struct {
	// Its name.
	Name string `flags:"name header"`
	// Its value, such as %{table}-%Y%m%d.
	Value escape.Template `flags:"value" clock:"UseLocalTimeStamp"`
}

// Interceptor expands templates.
type Interceptor struct {
	headers        []header
	prefix, suffix *escape.Expander // both nil if the body stays
	unbound        *Config
	text           []byte
}

type header struct {
	name  string
	value *escape.Expander
	text  []byte // for the present event
}

// New returns a template interceptor.
func New(c Config) *Interceptor { return &Interceptor{unbound: &c} }

// bind waits for the first event, by when the agent has settled its zone.
func (i *Interceptor) bind(c *Config) {
	options := escape.Options{UseLocalClock: c.UseLocalTimeStamp}
	for _, h := range c.Headers {
		i.headers = append(i.headers, header{name: h.Name, value: h.Value.Bind(options)})
	}
	if c.Prefix.Prefix+c.Suffix.Prefix != "" || !c.Prefix.IsConstant() || !c.Suffix.IsConstant() {
		i.prefix, i.suffix = c.Prefix.Bind(options), c.Suffix.Bind(options)
	}
	i.unbound = nil
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if i.unbound != nil {
		i.bind(i.unbound)
	}
	if err := i.expand(&e.Event); err != nil {
		return e.Reject(fmt.Errorf("template: %w", err))
	}
	for n := range i.headers {
		e.SetHeader(i.headers[n].name, e.Copy(i.headers[n].text))
	}
	if i.prefix != nil {
		e.Body = e.Copy(i.text)
	}
	return true
}

func (i *Interceptor) expand(e *event.Event) (err error) {
	for n := range i.headers {
		h := &i.headers[n]
		if h.text, err = h.value.Append(h.text[:0], e); err != nil {
			return err
		}
	}
	if i.prefix != nil {
		if i.text, err = i.prefix.Append(i.text[:0], e); err == nil {
			i.text, err = i.suffix.Append(append(i.text, e.Body...), e)
		}
	}
	return err
}
