// Package regexextractor is the interceptor that sets headers from the body.
package regexextractor

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes an interceptor that finds a pattern in the body, and sets a
// header from each group. An event with no match passes unchanged.
//
//flumec:component interceptor regex_extractor org.apache.flume.interceptor.RegexExtractorInterceptor$Builder
type Config struct {
	// The pattern, which may match anywhere in the body.
	Regex regex.Searcher `key:"regex" flags:"required"`
	// One name for each group, in order.
	Serializers []Group `key:"serializers" flags:"required"`
}

// Group says what becomes of one group.
type Group struct {
	// The header to set.
	Name string `key:"serializers.$.name" flags:"required header"`
	// How to convert the text: default leaves it as it is.
	Type Converter `key:"serializers.$.type" kind:"converter" prefix:"serializers.$." none:"default org.apache.flume.interceptor.RegexExtractorInterceptorPassThroughSerializer"`
}

// Converter turns the text of a group into a header's value.
type Converter interface {
	// Convert appends the value to dst.
	Convert(dst, text []byte) ([]byte, error)
}

// Interceptor sets headers from groups.
type Interceptor struct {
	config Config
	value  []byte
}

// New returns a regex_extractor interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	spans, err := i.config.Regex.Search(e.Body, 0)
	if err != nil {
		e.Fault(fmt.Errorf("regex_extractor: %w", err))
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
