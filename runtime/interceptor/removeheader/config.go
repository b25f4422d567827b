// Package removeheader is the interceptor that removes headers.
package removeheader

import (
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes an interceptor that removes every header that one of its
// keys names.
//
//flumec:component interceptor remove_header org.apache.flume.interceptor.RemoveHeaderInterceptor$Builder
type Config struct {
	// One header to remove.
	WithName string `key:"withName"`
	// A list of headers to remove.
	FromList string `key:"fromList"`
	// What separates the names in that list.
	FromListSeparator regex.Searcher `key:"fromListSeparator" default:"\\s*,\\s*" when:"FromList"`
	// A pattern for whole names to remove.
	Matching regex.Matcher `key:"matching" flags:"whole"`
}

// Interceptor removes headers.
type Interceptor struct {
	names    []string
	matching regex.Matcher
	err      error // from splitting the list
	name     []byte
}

// New returns a remove_header interceptor.
func New(c Config) *Interceptor {
	i := &Interceptor{matching: c.Matching}
	if c.WithName != "" {
		i.names = append(i.names, c.WithName)
	}
	if c.FromList != "" {
		var names [][]byte
		names, i.err = regex.Split(c.FromListSeparator, []byte(c.FromList))
		for _, name := range names {
			i.names = append(i.names, string(name))
		}
	}
	return i
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if i.err != nil {
		e.Fault(i.err)
	}
	for at := len(e.Headers) - 1; at >= 0; at-- {
		name := e.Headers[at].Name
		remove := slices.Contains(i.names, name)
		if !remove && i.matching != nil {
			var err error
			i.name = append(i.name[:0], name...)
			if remove, err = i.matching.Match(i.name); err != nil {
				e.Fault(err)
			}
		}
		if remove {
			e.RemoveHeader(name)
		}
	}
	return true
}
