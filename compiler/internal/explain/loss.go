package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
)

// Path is the way from a source, through one channel, to that channel's sinks.
type Path struct {
	Source  string   `json:"source,omitempty"` // empty if the channel has none
	Channel string   `json:"channel"`
	Sinks   []string `json:"sinks"`
	Risks   []Risk   `json:"risks"`

	Guarantee Guarantee `json:"guarantee"`
	// Provided is what the guarantee needs of other agents.
	Provided []string `json:"provided,omitempty"`
	// Raise is the change that would give a better guarantee, if there is a better one.
	Raise string `json:"raise,omitempty"`

	changes []string // the parts of Raise
}

// Risk is one way in which an event may never arrive.
type Risk struct {
	At   string `json:"at"` // the kind and name of a component
	Text string `json:"text"`
}

func paths(a *plan.Agent) []Path {
	all := []Path{}
	add := func(source *plan.Source, channel *plan.Component) {
		p := Path{Channel: channel.Name, Sinks: []string{}, Risks: []Risk{}}
		if source != nil {
			p.Source = source.Name
			p.toChannel(source, channel)
		}
		sinks := slices.DeleteFunc(slices.Clone(a.Sinks), func(s *plan.Sink) bool { return s.Channel != channel })
		p.inChannel(source, channel, len(sinks) > 0)
		for _, s := range sinks {
			p.Sinks = append(p.Sinks, s.Name)
			p.inSink(source, s)
		}
		if source != nil || len(sinks) > 0 {
			p.judge(a, source, channel, sinks)
			all = append(all, p)
		}
	}
	for _, s := range a.Sources {
		for _, c := range s.Channels {
			if slices.ContainsFunc(s.Routes(), func(r plan.Route) bool { return r.Has(c) }) {
				add(s, c)
			}
		}
	}
	for _, c := range a.Channels {
		if !slices.ContainsFunc(all, func(p Path) bool { return p.Channel == c.Name }) {
			add(nil, c)
		}
	}
	return all
}

func (p *Path) risk(c *plan.Component, format string, args ...any) {
	p.Risks = append(p.Risks, Risk{strings.TrimSpace(c.Spec.Kind + " " + c.Name), fmt.Sprintf(format, args...)})
}

// addDeclared adds the risks that a component's traits declare.
func (p *Path) addDeclared(c *plan.Component) {
	if c.Spec.IsPlugin() && !c.Spec.DeclaresLosses {
		p.risk(c, "it is a plug-in, and what it keeps safe is not known")
		if !dropsByRule(c) {
			p.change("have the plug-in of %s declare //flumec:loses nothing, if that is so", c)
		}
	}
	for _, loss := range c.Spec.Losses {
		if c.Judge(loss.If) != plan.No {
			p.mendLoss(c, loss)
		}
		if loss.If.Field == "" {
			p.risk(c, "%s", loss.How)
			continue
		}
		key := c.Get(loss.If.Field).Name
		switch c.Judge(loss.If) {
		case plan.Yes:
			p.risk(c, "with %s = %s, %s", key, loss.If.Value, loss.How)
		case plan.Maybe:
			p.risk(c, "if %s turns out to be %s, %s", key, loss.If.Value, loss.How)
		case plan.No:
		}
	}
}

func (p *Path) toChannel(s *plan.Source, channel *plan.Component) {
	p.addDeclared(s.Component)
	for _, i := range s.Interceptors {
		p.addDeclared(i)
	}
	p.addDeclared(s.Selector)
	if slices.ContainsFunc(s.Routes(), func(r plan.Route) bool { return len(r.Required)+len(r.Optional) == 0 }) {
		p.risk(s.Selector, "it discards the events that it has no channel for")
	}
	if s.IsOptional(channel) {
		p.risk(channel, "it is optional, so it gets no copy while it is full")
		p.change("make %s required", channel)
	}
}

// restores reports whether a source would read again what a crash takes from a
// channel. It never waits for an optional one.
func restores(s *plan.Source, channel *plan.Component) bool {
	return s.MeetsAny(s.Spec.Rereads) && !s.IsOptional(channel)
}

func (p *Path) inChannel(s *plan.Source, c *plan.Component, drained bool) {
	if !drained && !c.Spec.Shared {
		p.risk(c, "no sink empties it, so nothing is delivered and it fills up")
		p.change("give %s a sink", c)
	}
	if s == nil {
		return // A channel can lose only what this agent puts in it.
	}
	p.addDeclared(c)
	if c.Spec.Volatile != "" && !restores(s, c) {
		p.risk(c, "%s", c.Spec.Volatile)
		// A source that reads again needs only the channel to be required.
		if !s.MeetsAny(s.Spec.Rereads) {
			p.change(useFileChannel, c)
		}
	}
}

func (p *Path) inSink(source *plan.Source, s *plan.Sink) {
	p.addDeclared(s.Component)
	// A channel with files, or a source that reads again, has the sink sync before it forgets anything.
	isMemoryOnly := s.Channel.Spec.Volatile != "" && !s.Channel.Spec.Stores
	if source != nil && isMemoryOnly && !restores(source, s.Channel) && s.MeetsAny(s.Spec.Local) {
		p.risk(s.Component, "behind a memory channel it does not sync each batch, so a power cut loses the latest lines")
	}
}
