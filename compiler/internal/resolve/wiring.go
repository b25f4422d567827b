package resolve

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/selector"
)

// member reports whether the agent declares a name in a list, and says so if not.
func (b *builder) member(k *keys, verb, list string, w word) bool {
	names := b.names[list]
	if !b.lacks(list, w.name) {
		return true
	}
	d := b.log.Errorf(w.span, "%s %s %s %q, which agent %q does not declare", k, verb, nouns[list], w.name, b.plan.Name)
	d.Fix("declare it, or name only %s that are listed", list)
	if len(names) == 1 {
		d.Fix("the only %s is %q", nouns[list], names[0])
	}
	if len(b.settings[list][w.name]) > 0 {
		d.Fix("add it to %s.%s", b.plan.Name, list)
		if k.noun != spec.Sink {
			d.Hint += ", or remove it here"
		}
	} else {
		b.suggest(d, w.name, names)
	}
	if e := b.entries[b.plan.Name+"."+list]; e != nil {
		d.Note(e.ValueSpan, "the agent's %s are listed here", list)
	}
	return false
}

func (b *builder) source(k *keys) {
	s := &plan.Source{Component: k.component(spec.Source, k.name, "type", "")}
	listed := unique(k.requiredWords("channels", "channel"))
	for _, w := range listed {
		if b.member(k, "writes to", channels, w) && b.channels[w.name] != nil {
			s.Channels = append(s.Channels, b.channels[w.name])
		}
	}

	b.plan.Incomplete = b.plan.Incomplete || len(s.Channels) < max(len(listed), 1)

	made := map[string]*plan.Component{}
	interceptors, complete := k.list(k.take(nil, "interceptors"), listing{key: "interceptors", noun: "interceptor", prefixes: []string{"interceptors."}})
	s.Opaque = !complete
	for _, w := range interceptors {
		c, repeated := made[w.name]
		if prefix := "interceptors." + w.name + "."; !repeated {
			c = k.within(spec.Interceptor, w).component(spec.Interceptor, w.name, prefix+"type", prefix)
			made[w.name] = c
		}
		if c == nil {
			s.Opaque = true
		} else {
			s.Interceptors = append(s.Interceptors, c)
		}
	}

	s.Selector = k.nested(spec.Selector, "selector.type", "selector.", "replicating")
	if s.Selector != nil {
		b.routes(k, s, namesOf(listed))
	}
	if s.Component != nil {
		b.plan.Sources = append(b.plan.Sources, s)
	}
}

// routes works out where the two selectors that compile to plain code send events.
func (b *builder) routes(k *keys, s *plan.Source, listed []string) {
	pick := func(setting *plan.Setting) (picked []*plan.Component) {
		if setting.Value == nil {
			return nil
		}
		words, _ := b.words(b.entries[setting.Key], false)
		for _, w := range unique(words) {
			if len(listed) > 0 && !slices.Contains(listed, w.name) {
				d := b.log.Errorf(w.span, "%q is not one of the channels of %s", w.name, k).Fix("add it to %schannels", k.prefix)
				if b.lacks(channels, w.name) {
					b.suggest(d, w.name, listed)
				}
			} else if c := b.channels[w.name]; c != nil {
				picked = append(picked, c)
			}
		}
		return picked
	}

	if replicating, ok := stock.As[stock.Replicating](s.Selector); ok {
		optional := pick(replicating.Optional)
		s.Route = &plan.Route{Required: without(s.Channels, optional), Optional: optional}
		return
	}
	multiplexing, ok := stock.As[stock.Multiplexing](s.Selector)
	if !ok {
		if len(listed) > selector.MaxChannels {
			b.log.Errorf(s.Selector.Span, "this selector chooses among at most %d channels, and %s has %d", selector.MaxChannels, k, len(listed))
		}
		return
	}
	s.CaseHeader = multiplexing.Header
	s.Route = &plan.Route{Required: pick(multiplexing.Default)}
	for _, m := range multiplexing.Mapping.Items {
		s.Cases = append(s.Cases, plan.Case{Value: m.Value.Text.String(), Route: plan.Route{Required: pick(m.Channels)}})
	}
	for _, m := range multiplexing.Optional.Items {
		value := m.Value.Text.String()
		i := slices.IndexFunc(s.Cases, func(c plan.Case) bool { return c.Value == value })
		if i < 0 {
			// A value with only optional channels also goes to the default ones.
			i = len(s.Cases)
			s.Cases = append(s.Cases, plan.Case{Value: value, Route: *s.Route})
		}
		s.Cases[i].Route.Optional = without(pick(m.Channels), s.Cases[i].Route.Required)
	}
}

func without(all, some []*plan.Component) []*plan.Component {
	return slices.DeleteFunc(slices.Clone(all), func(c *plan.Component) bool { return slices.Contains(some, c) })
}

func (b *builder) sink(k *keys) {
	s := &plan.Sink{Component: k.component(spec.Sink, k.name, "type", "")}
	switch listed := k.requiredWords("channel", "channel"); {
	case len(listed) > 1:
		b.log.Errorf(listed[1].span, "%s reads from %d channels, and a sink has one", k, len(listed)).Fix("declare a sink for each channel")
	case len(listed) == 1 && b.member(k, "reads from", channels, listed[0]):
		s.Channel = b.channels[listed[0].name]
	}
	b.plan.Incomplete = b.plan.Incomplete || s.Channel == nil
	if s.Component != nil {
		b.plan.Sinks = append(b.plan.Sinks, s)
	}
}

func (b *builder) group(k *keys) {
	g := &plan.Group{Name: k.name, Span: k.span}
	listed := unique(k.requiredWords("sinks", "sinks"))
	for _, w := range listed {
		if first, taken := b.groupOf[w.name]; taken {
			b.log.Errorf(w.span, "sink %q is in two groups", w.name).Fix("keep it in one").Note(first.span, "it is in group %q here", first.name)
		} else if b.member(k, "has", sinks, w) {
			b.groupOf[w.name] = word{name: k.name, span: w.span}
			if i := slices.IndexFunc(b.plan.Sinks, func(s *plan.Sink) bool { return s.Name == w.name }); i >= 0 {
				g.Sinks = append(g.Sinks, b.plan.Sinks[i])
			}
		}
	}
	b.plan.Groups = append(b.plan.Groups, g)

	const typeKey = "processor.type"
	if v := k.take(nil, typeKey); v != nil && (diag.Fold(v.text.String()) == "default" || v.text.String() == "org.apache.flume.sink.DefaultSinkProcessor") {
		if len(listed) > 1 {
			b.log.Errorf(v.ValueSpan, "the default processor serves one sink, and %s has %d", k, len(listed)).Fix("write failover or load_balance")
		}
		return
	}
	k.choices = append(k.choices, choice{typeKey, spec.Processor, "processor.", false})
	g.Processor = k.component(spec.Processor, "", typeKey, "processor.")
	if g.Processor == nil {
		return
	}
	if stock.Is[stock.LoadBalance](g.Processor) && len(listed) == 1 {
		b.log.Errorf(g.Processor.Span, "load_balance needs two sinks or more, and %s has one", k).Fix("add a sink, or remove the group")
	}
	failover, _ := stock.As[stock.Failover](g.Processor)
	names := namesOf(listed)
	for _, p := range failover.Priorities.Items {
		if name := p.Sink; len(names) > 0 && !slices.Contains(names, name.Text.String()) {
			d := b.log.Warnf(diag.NoEffect, name.Span, "%s has no sink %q, so this priority is not used", k, name.Text.String())
			b.suggest(d, name.Text.String(), names)
		}
	}
}
