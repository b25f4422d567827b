package agent

import (
	"fmt"
	"hash/fnv"
	"os"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/state"
	"github.com/flumec/flumec/runtime/value/late"
)

// At gives the source's type, and the values that say where it reads: its port, its
// position file or its folder. State follows these through an edit. At returns s.
func (s *Source) At(typeName string, origin ...late.Expr) *Source {
	s.storage.at(typeName, origin)
	return s
}

// At gives the sink's type, and the values that say where it delivers. State follows
// these through an edit. At returns s.
func (s *Sink) At(typeName string, destination ...late.Expr) *Sink {
	s.storage.at(typeName, destination)
	return s
}

// At is for a channel that is itself a destination, such as a topic. It returns c.
func (c *Channel) At(typeName string, destination ...late.Expr) *Channel {
	c.storage.at(typeName, destination)
	return c
}

func (s *storage) at(typeName string, parts []late.Expr) {
	s.typeName = typeName
	if len(parts) == 0 {
		return
	}
	texts := []string{typeName}
	for _, part := range parts {
		text, err := part(s.agent.options.Properties)
		if err != nil {
			// The key that needs the value reports that, or has a default.
			s.agent.placeUnknown = true
		}
		texts = append(texts, text)
	}
	s.place = digest(texts)
}

func digest(texts []string) string {
	hash := fnv.New128a()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// sortedSet returns texts in order, each once.
func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// oneDestination stands for several, and is unknown if any of them is.
func oneDestination(destinations []string) string {
	if len(destinations) == 0 || slices.Contains(destinations, "") {
		return ""
	}
	return digest(sortedSet(destinations))
}

func (c *Channel) destinations() (all []string) {
	if c.storage.place != "" {
		return []string{c.storage.place}
	}
	if len(c.sinks) == 0 {
		return []string{""}
	}
	for _, s := range c.sinks {
		all = append(all, s.storage.place)
	}
	return all
}

func (c *Channel) origins() (all []string) {
	for _, s := range c.agent.sources {
		if s.storage.place != "" && s.feeds(c) {
			all = append(all, s.storage.place)
		}
	}
	return sortedSet(all)
}

// label describes each component by its two ends, once the wiring is done.
func (a *Agent) label() {
	for _, s := range a.sources {
		var destinations []string
		for _, t := range s.targets {
			destinations = append(destinations, t.channel.destinations()...)
		}
		s.storage.label = state.Label{Sole: len(a.sources) == 1, Destination: oneDestination(destinations)}
		if s.storage.place != "" {
			s.storage.label.Origins = []string{s.storage.place}
		}
	}
	for _, c := range a.channels {
		c.storage.label = state.Label{Sole: len(a.channels) == 1, Destination: oneDestination(c.destinations()), Origins: c.origins()}
	}
	for _, s := range a.sinks {
		s.storage.label = state.Label{
			Type: s.storage.typeName, Sole: len(a.sinks) == 1,
			Destination: oneDestination([]string{s.storage.place}), Origins: s.channel.origins(),
		}
	}

	parts := append([]string{a.info.Identity}, a.identity...)
	for _, st := range a.storages() {
		parts = append(parts, digest(append([]string{string(st.env.Kind), st.env.Name, st.label.Destination}, st.label.Origins...)))
	}
	a.setup = digest(sortedSet(parts))

	program, _ := os.Executable() // It is only a hint.
	for _, st := range a.storages() {
		st.label.Agent = a.info.Name
		st.label.Setup = a.setup
		st.label.Program = program
		st.label.Kind = st.env.Kind
		st.label.Name = st.env.Name
	}
}

func (a *Agent) labels() (all []state.Label) {
	for _, st := range a.storages() {
		all = append(all, st.label)
	}
	return all
}

func (a *Agent) storageOf(kind component.Kind, name string) *storage {
	for _, st := range a.storages() {
		if st.env.Kind == kind && st.env.Name == name {
			return st
		}
	}
	return nil
}
