// Package regexfilter is the interceptor that keeps or drops events by their body.
package regexfilter

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes an interceptor that keeps only the events in whose body a
// pattern is found, or only the others.
//
//flumec:component interceptor regex_filter org.apache.flume.interceptor.RegexFilteringInterceptor$Builder
//flumec:loses -- it drops events by rule
type Config struct {
	// The pattern, which may match anywhere in the body.
	Regex regex.Matcher `key:"regex" default:".*"`
	// Whether to drop the events that match, rather than keep them.
	ExcludeEvents bool `key:"excludeEvents" default:"false"`
}

// Interceptor filters events.
type Interceptor struct{ config Config }

// New returns a regex_filter interceptor.
func New(c Config) *Interceptor { return &Interceptor{c} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	found, err := i.config.Regex.Match(e.Body)
	if err != nil {
		return e.Reject(fmt.Errorf("regex_filter: %w", err))
	}
	return found != i.config.ExcludeEvents
}
