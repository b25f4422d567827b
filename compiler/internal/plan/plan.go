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
	"github.com/flumec/flumec/compiler/internal/jar"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/shape"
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

	// Inlet is the source that takes the events of a program which embeds the
	// agent: the one of type embedded, or else the first. It is nil if there is none.
	Inlet *Source
	// JVM is nil unless a component is a Java class.
	JVM *JVM
	// Shape is nil unless the agent is configurable.
	Shape *shape.Shape
}

// JVM is what the agent's Java classes need.
type JVM struct {
	Version int // the oldest Java that loads them
	Classes *jar.ClassPath
	// Roots are the classes, and their settings, which may name more.
	Roots []string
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

// IsHosted reports whether the component is a Java class.
func (c *Component) IsHosted() bool { return c.Spec.Class != nil }

// ClockOf returns the switch that gives a template the local time in place of the
// header's, or nil. The template may belong to a nested component.
func (c *Component) ClockOf(template *Setting) *Setting {
	if slices.Contains(c.Own(), template) {
		return c.Get(template.Field.Clock)
	}
	for s := range c.All() {
		if nested := s.Nested(); nested != nil && slices.Contains(nested.Own(), template) {
			return nested.Get(template.Field.Clock)
		}
	}
	return nil
}

// Own returns the settings without those of nested components.
func (r *Record) Own() (settings []*Setting) {
	for _, s := range r.Settings {
		settings = append(settings, s)
		if s.Nested() != nil {
			continue
		}
		for _, inner := range s.records() {
			settings = append(settings, inner.Own()...)
		}
	}
	return settings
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
	// CaseHeader names that header.
	CaseHeader *Setting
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

// IsOptional reports whether any route has a channel as an optional one.
func (s *Source) IsOptional(channel *Component) bool {
	return slices.ContainsFunc(s.Routes(), func(r Route) bool { return slices.Contains(r.Optional, channel) })
}

// Route is the channels that an event goes to.
type Route struct {
	Required, Optional []*Component
}

// Has reports whether the route leads to a channel.
func (r Route) Has(channel *Component) bool {
	return slices.Contains(r.Required, channel) || slices.Contains(r.Optional, channel)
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
	all := slices.Concat(a.Filters, a.Channels)
	for _, s := range a.Sources {
		all = append(all, s.Component)
		all = append(all, s.Interceptors...)
		all = append(all, s.Selector)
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

// Hosted yields every component that is a Java class, nested ones too.
func (a *Agent) Hosted() iter.Seq[*Component] {
	var all []*Component
	for c := range a.Components() {
		all = append(all, c)
		for s := range c.All() {
			all = append(all, s.Nested())
		}
	}
	return slices.Values(slices.DeleteFunc(all, func(c *Component) bool { return c == nil || !c.IsHosted() }))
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

// IsDrained reports whether a sink takes from a channel.
func (a *Agent) IsDrained(channel *Component) bool {
	return slices.ContainsFunc(a.Sinks, func(s *Sink) bool { return s.Channel == channel })
}

// Record is the settings of a struct's fields, in order.
type Record struct {
	Struct   *spec.Struct
	Settings []*Setting
}

// Get returns the setting at a path that a tag or a directive has given, such as
// "Storage.DataDirs", or nil. Code that knows a component uses package stock instead.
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

// Flagged returns the first setting that has a flag, or nil.
func (r *Record) Flagged(flag spec.Flag) *Setting {
	for s := range r.All() {
		if s.Field.Has(flag) {
			return s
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
