package template

import (
	"fmt"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/internal/wire/jsonwrite"
)

// oldBody is the name by which the key body refers to the body that it replaces.
const oldBody = "body"

// Interceptor expands templates.
type Interceptor struct {
	headers     []header
	body        []*escape.Expander // the parts of the new body; none if it stays
	escapesJSON bool
	unbound     *Config
	text        []byte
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
	i.escapesJSON = c.Escape == "json"
	i.unbound = nil
	if isEmpty(c.Prefix) && isEmpty(c.Body) && isEmpty(c.Suffix) && !i.escapesJSON {
		return
	}

	around, within := options, options
	around.AppendValue = i.appendHeader
	within.AppendValue = i.appendHeaderOrBody
	body := c.Body
	if isEmpty(body) {
		body.Rest = func(dst []byte, x *escape.Expander, e *event.Event) []byte { return x.Header(dst, e, oldBody) }
	}
	i.body = []*escape.Expander{c.Prefix.Bind(around), body.Bind(within), c.Suffix.Bind(around)}
}

func isEmpty(t escape.Template) bool { return t.IsConstant() && t.Prefix == "" }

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
	if i.body != nil {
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
	i.text = i.text[:0]
	for _, part := range i.body {
		i.text, err = part.Append(i.text, e)
		if err != nil {
			return err
		}
	}
	return nil
}

func (i *Interceptor) appendHeader(dst []byte, e *event.Event, name string) ([]byte, error) {
	return i.appendValue(dst, name, e.Value(name))
}

func (i *Interceptor) appendHeaderOrBody(dst []byte, e *event.Event, name string) ([]byte, error) {
	if name == oldBody {
		return i.appendValue(dst, name, e.Body)
	}
	return i.appendHeader(dst, e, name)
}

func (i *Interceptor) appendValue(dst []byte, name string, value []byte) ([]byte, error) {
	if !i.escapesJSON {
		return append(dst, value...), nil
	}
	if !scan.ValidUTF8(value) {
		return dst, fmt.Errorf("%s is not UTF-8, so it cannot be escaped for JSON", name)
	}
	return jsonwrite.AppendEscaped(dst, value), nil
}
