// Package plan is an agent with every alias, default and unit settled. It is the
// compiler's narrow waist: the checks, the generated code and every other view
// of an agent read a plan, and none of them reads a properties file.
package plan

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// Agent is one agent. If its file had errors, the components that could not be
// made out are absent, and so are the connections to them.
type Agent struct {
	Name string
	Span diag.Span
	Hash string // of its keys and values, however they were written
	// Incomplete is set if a source, a sink or a connection is absent.
	Incomplete bool

	Filters  []*Component
	Channels []*Component
	Sources  []*Source
	Sinks    []*Sink
	Groups   []*Group
}

// Component is one use of a type of component.
type Component struct {
	Name   string // as the file lists it; empty for a nested one
	Spec   *spec.Component
	Span   diag.Span // of its type
	Prefix string    // of its keys, such as "a1.sources.r1."
	*Record
	// Unused is the keys of a declared component that no setting came from.
	Unused []Unused
}

// Unused is a key that has no effect.
type Unused struct {
	Name string // without the agent and the component
	Span diag.Span
}

// String returns the kind and the name, as messages have them.
func (c *Component) String() string {
	if c.Name == "" {
		return fmt.Sprintf("the %s %s", c.Spec.Name(), c.Spec.Kind)
	}
	return fmt.Sprintf("%s %q", c.Spec.Kind, c.Name)
}

// Source is a source, and the way from it to its channels.
type Source struct {
	*Component
	Interceptors []*Component
	// Opaque is set if an interceptor could not be made out.
	Opaque   bool
	Channels []*Component

	Selector *Component // nil if it could not be made out
	// Cases are a multiplexing selector's routes by the header's value.
	Cases []Case
	// Route is for every other event. It is nil if the selector chooses at run time.
	Route *Route
}

// Routes returns every route that the source's events may take.
func (s *Source) Routes() (all []Route) {
	if s.Route == nil {
		return []Route{{Required: s.Channels}}
	}
	for _, c := range s.Cases {
		all = append(all, c.Route)
	}
	return append(all, *s.Route)
}

// Route is the channels that an event goes to.
type Route struct {
	Required, Optional []*Component
}

// Case is the route for one value of a header.
type Case struct {
	Value string
	Route Route
}

// Sink is a sink and its channel.
type Sink struct {
	*Component
	Channel *Component // nil if it could not be made out
}

// Group is a sink group. Its processor is nil for the default one.
type Group struct {
	Name      string
	Span      diag.Span
	Processor *Component
	Sinks     []*Sink
}

// Components yields every component that has a place of its own in the file.
// Those nested in settings are reached through All.
func (a *Agent) Components() iter.Seq[*Component] {
	all := append(append([]*Component(nil), a.Filters...), a.Channels...)
	for _, s := range a.Sources {
		all = append(append(append(all, s.Component), s.Interceptors...), s.Selector)
	}
	for _, s := range a.Sinks {
		all = append(all, s.Component)
	}
	for _, g := range a.Groups {
		all = append(all, g.Processor)
	}
	return func(yield func(*Component) bool) {
		for _, c := range all {
			if c != nil && !yield(c) {
				return
			}
		}
	}
}

// Feeders returns the sources that put events in a channel.
func (a *Agent) Feeders(channel *Component) (sources []*Source) {
	for _, s := range a.Sources {
		if slices.Contains(s.Channels, channel) {
			sources = append(sources, s)
		}
	}
	return sources
}

// Record is the settings of a struct's fields, in order.
type Record struct {
	Struct   *spec.Struct
	Settings []*Setting
}

// Get returns the setting of a field, such as "BatchSize", or "TLS.Keystore"
// within a struct or a nested component. It returns nil if there is none.
func (r *Record) Get(path string) *Setting {
	name, rest, deeper := strings.Cut(path, ".")
	for _, s := range r.Settings {
		if s.Field.Name != name {
			continue
		}
		if !deeper {
			return s
		}
		if inner := s.records(); len(inner) == 1 {
			return inner[0].Get(rest)
		}
	}
	return nil
}

// All yields every setting, with those inside structs, lists and nested components.
func (r *Record) All() iter.Seq[*Setting] {
	return func(yield func(*Setting) bool) { r.walk(yield) }
}

func (r *Record) walk(yield func(*Setting) bool) bool {
	for _, s := range r.Settings {
		if !yield(s) {
			return false
		}
		for _, inner := range s.records() {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Inlet returns the source that takes the events of a program which embeds the
// agent: the one of type embedded, or else the first. It is nil if there is none.
func (a *Agent) Inlet() (inlet *Source) {
	for _, s := range a.Sources {
		if s.Spec.Is("source/embedded") {
			return s
		} else if inlet == nil {
			inlet = s
		}
	}
	return inlet
}
