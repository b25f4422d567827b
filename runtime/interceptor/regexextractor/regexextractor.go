package regexextractor

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// Interceptor sets headers from groups.
type Interceptor struct {
	config Config
	value  []byte
	plain  bool // Each group has a name of its own, and no converter.
}

// New returns a regex_extractor interceptor.
func New(c Config) *Interceptor {
	names := map[string]bool{}
	for _, group := range c.Serializers {
		if group.Type == nil {
			names[group.Name] = true
		}
	}
	return &Interceptor{config: c, plain: len(names) == len(c.Serializers)}
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	spans, err := i.config.Regex.Search(e.Body, 0)
	if err != nil {
		e.Fault(fmt.Errorf("regex_extractor: %w", err))
	}
	if groups := i.config.Serializers; i.plain && len(e.Headers) == 0 && len(spans) >= 2*len(groups)+2 && allTookPart(spans) {
		headers := e.ResetHeaders(len(groups))
		for n := range headers {
			headers[n].Name, headers[n].Value = groups[n].Name, e.Body[spans[2*n+2]:spans[2*n+3]]
		}
		return true
	}
	for n := range min(len(i.config.Serializers), len(spans)/2-1) {
		group := &i.config.Serializers[n]
		start, end := spans[2*n+2], spans[2*n+3]
		switch {
		case start < 0:
			e.RemoveHeader(group.Name) // Flume sets it to null, which reads as absent.
		case group.Type == nil:
			e.SetHeader(group.Name, e.Body[start:end])
		default:
			value, err := group.Type.Convert(i.value[:0], e.Body[start:end])
			if err != nil {
				e.Fault(fmt.Errorf("regex_extractor: header %s is not set: %w", group.Name, err))
				continue
			}
			i.value = value
			e.SetHeader(group.Name, e.Copy(value))
		}
	}
	return true
}

func allTookPart(spans []int) bool {
	signs := 0
	for n := 2; n < len(spans); n += 2 {
		signs |= spans[n]
	}
	return signs >= 0
}
