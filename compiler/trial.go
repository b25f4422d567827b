package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/plan"
)

// Trial returns a program that passes its standard input through one source's
// interceptors and selector, and prints where each event would go. It links no
// source and no sink. The source may be left out if the agent has only one.
func (p *Program) Trial(source string) (*Program, error) {
	var names []string
	for _, s := range p.agent.Sources {
		names = append(names, s.Name)
	}
	at := slices.Index(names, source)
	switch {
	case len(names) == 0:
		return nil, errors.New("this agent has no source, and so no interceptors or selector to try")
	case source == "" && len(names) == 1:
		at = 0
	case source == "":
		return nil, optionError{fmt.Errorf("there are several sources (%s); choose one with --source", strings.Join(names, ", "))}
	case at < 0:
		return nil, badOption(source, names, "there is no source called %q")
	}

	s := p.agent.Sources[at]
	part := &plan.Agent{
		Name: p.agent.Name, Filters: p.agent.Filters, Sources: []*plan.Source{s}, Channels: s.Channels,
		Sinks: slices.DeleteFunc(slices.Clone(p.agent.Sinks), func(k *plan.Sink) bool { return !slices.Contains(s.Channels, k.Channel) }),
	}
	if slices.ContainsFunc(s.Interceptors, (*plan.Component).IsHosted) || s.Selector.IsHosted() {
		part.JVM = p.agent.JVM
	}
	return &Program{agent: part, plugins: p.plugins, emit: emit.Options{Trial: true}}, nil
}
