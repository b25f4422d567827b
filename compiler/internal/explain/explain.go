// Package explain describes an agent to people: its flow, the settings that are in
// effect, and where events could be lost. It never shows a secret, and shows a
// late value only as the reference that the file has.
package explain

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// Agent is the description. Its JSON form is a format that programs read.
type Agent struct {
	Version  int         `json:"version"` // of that format
	Name     string      `json:"agent"`
	Hash     string      `json:"hash"`
	Filters  []Component `json:"configFilters,omitempty"`
	Sources  []Source    `json:"sources"`
	Channels []Component `json:"channels"`
	Sinks    []Sink      `json:"sinks"`
	Groups   []Group     `json:"sinkGroups,omitempty"`
	Paths    []Path      `json:"paths"`
	Java     *Java       `json:"java,omitempty"`
}

// Java is what runs in the agent's JVM.
type Java struct {
	Version int     `json:"version"` // the oldest that will do
	Classes []Class `json:"classes"`
}

// Class is one use of a Java class.
type Class struct {
	Kind string `json:"kind"`
	Key  string `json:"key"` // what its keys begin with
	Name string `json:"class"`
	Jar  string `json:"jar"`
}

// Component is what all kinds have.
type Component struct {
	Name     string    `json:"name,omitempty"`
	Type     string    `json:"type"`
	Settings []Setting `json:"settings"`
}

// Source is a source and the way to its channels.
type Source struct {
	Component
	Interceptors []Component `json:"interceptors,omitempty"`
	Selector     Component   `json:"selector"`
	Routes       []Route     `json:"routes"`
}

// Route is where some of a source's events go.
type Route struct {
	// When says which. It is empty if all do.
	When     string   `json:"when,omitempty"`
	Required []string `json:"required"`
	Optional []string `json:"optional,omitempty"`
}

// Sink is a sink and its channel.
type Sink struct {
	Component
	Channel string `json:"channel"`
}

// Group is a sink group, with the type and settings of its processor.
type Group struct {
	Component
	Sinks []string `json:"sinks"`
}

// Describe describes an agent that has no errors. Entries are those of its files.
func Describe(a *plan.Agent, entries []*props.Entry) *Agent {
	v := newValues(a, entries)
	d := &Agent{Version: 1, Name: a.Name, Hash: a.Hash, Sources: []Source{}, Channels: []Component{}, Sinks: []Sink{}, Paths: paths(a)}
	for _, f := range a.Filters {
		d.Filters = append(d.Filters, v.component(f))
	}
	for _, s := range a.Sources {
		source := Source{Component: v.component(s.Component), Selector: v.component(s.Selector), Routes: routes(s, v)}
		for _, i := range s.Interceptors {
			source.Interceptors = append(source.Interceptors, v.component(i))
		}
		d.Sources = append(d.Sources, source)
	}
	for _, c := range a.Channels {
		d.Channels = append(d.Channels, v.component(c))
	}
	for _, s := range a.Sinks {
		d.Sinks = append(d.Sinks, Sink{v.component(s.Component), s.Channel.Name})
	}
	for _, g := range a.Groups {
		group := Group{Component: Component{Type: "default", Settings: []Setting{}}}
		if g.Processor != nil {
			group.Component = v.component(g.Processor)
		}
		group.Name = g.Name
		for _, s := range g.Sinks {
			group.Sinks = append(group.Sinks, s.Name)
		}
		d.Groups = append(d.Groups, group)
	}
	if a.JVM != nil {
		d.Java = &Java{Version: a.JVM.Version}
		for c := range a.Hosted() {
			d.Java.Classes = append(d.Java.Classes, Class{Kind: c.Spec.Kind, Key: strings.TrimSuffix(c.Prefix, "."), Name: c.Spec.Name(), Jar: c.Spec.Class.Jar})
		}
	}
	return d
}

func routes(s *plan.Source, v *values) (all []Route) {
	if s.Route == nil {
		return []Route{{When: "as " + TypeName(s.Selector.Spec) + " chooses", Required: names(s.Channels)}}
	}
	selector, _ := stock.As[stock.Multiplexing](s.Selector)
	rest := ""
	for _, c := range s.Cases {
		when := v.show(selector.Header) + " = " + c.Value
		all = append(all, Route{when, names(c.Route.Required), names(c.Route.Optional)})
		rest = "otherwise"
	}
	return append(all, Route{rest, names(s.Route.Required), names(s.Route.Optional)})
}

func names(components []*plan.Component) []string {
	all := make([]string, len(components))
	for i, c := range components {
		all[i] = c.Name
	}
	return all
}

// TypeName returns a type's alias if it has one, or else its class.
func TypeName(c *spec.Component) string {
	isAlias := func(name string) bool { return !strings.Contains(name, ".") }
	return c.Names[max(slices.IndexFunc(c.Names, isAlias), 0)]
}

// WriteJSON writes the description as one JSON object.
func (a *Agent) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(a)
}
