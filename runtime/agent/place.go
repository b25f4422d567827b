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
	s.keeper.at(typeName, origin)
	return s
}

// At gives the sink's type, and the values that say where it delivers. State follows
// these through an edit. At returns s.
func (s *Sink) At(typeName string, destination ...late.Expr) *Sink {
	s.keeper.at(typeName, destination)
	return s
}

// At is for a channel that is itself a destination, such as a topic. It returns c.
func (c *Channel) At(typeName string, destination ...late.Expr) *Channel {
	c.keeper.at(typeName, destination)
	return c
}

func (k *keeper) at(typeName string, parts []late.Expr) {
	k.typeName = typeName
	if len(parts) == 0 {
		return
	}
	texts := []string{typeName}
	for _, part := range parts {
		text, err := part(k.agent.options.Properties)
		if err != nil {
			// The key that needs the value reports that, or has a default.
			k.agent.placeUnknown = true
		}
		texts = append(texts, text)
	}
	k.place = digest(texts)
}

func digest(texts []string) string {
	hash := fnv.New128a()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// set returns texts in order, each once.
func set(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// oneDestination stands for several, and is unknown if any of them is.
func oneDestination(destinations []string) string {
	if len(destinations) == 0 || slices.Contains(destinations, "") {
		return ""
	}
	return digest(set(destinations))
}

func (c *Channel) destinations() (all []string) {
	if c.keeper.place != "" {
		return []string{c.keeper.place}
	}
	if len(c.sinks) == 0 {
		return []string{""}
	}
	for _, s := range c.sinks {
		all = append(all, s.keeper.place)
	}
	return all
}

func (c *Channel) origins() (all []string) {
	for _, s := range c.agent.sources {
		if s.keeper.place != "" && s.feeds(c) {
			all = append(all, s.keeper.place)
		}
	}
	return set(all)
}

// label describes each component by its two ends, once the wiring is done.
func (a *Agent) label() {
	for _, s := range a.sources {
		var destinations []string
		for _, t := range s.targets {
			destinations = append(destinations, t.channel.destinations()...)
		}
		s.keeper.label = state.Label{Sole: len(a.sources) == 1, Destination: oneDestination(destinations)}
		if s.keeper.place != "" {
			s.keeper.label.Origins = []string{s.keeper.place}
		}
	}
	for _, c := range a.channels {
		c.keeper.label = state.Label{Sole: len(a.channels) == 1, Destination: oneDestination(c.destinations()), Origins: c.origins()}
	}
	for _, s := range a.sinks {
		s.keeper.label = state.Label{
			Type: s.keeper.typeName, Sole: len(a.sinks) == 1,
			Destination: oneDestination([]string{s.keeper.place}), Origins: s.channel.origins(),
		}
	}

	parts := append([]string{a.info.Identity}, a.identity...)
	for _, k := range a.keepers() {
		parts = append(parts, digest(append([]string{string(k.env.Kind), k.env.Name, k.label.Destination}, k.label.Origins...)))
	}
	a.setup = digest(set(parts))

	program, _ := os.Executable() // It is only a hint.
	for _, k := range a.keepers() {
		k.label.Agent = a.info.Name
		k.label.Setup = a.setup
		k.label.Program = program
		k.label.Kind = k.env.Kind
		k.label.Name = k.env.Name
	}
}

func (a *Agent) labels() (all []state.Label) {
	for _, k := range a.keepers() {
		all = append(all, k.label)
	}
	return all
}

func (a *Agent) keeperOf(kind component.Kind, name string) *keeper {
	for _, k := range a.keepers() {
		if k.env.Kind == kind && k.env.Name == name {
			return k
		}
	}
	return nil
}
