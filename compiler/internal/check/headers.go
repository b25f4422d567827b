package check

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// maySet reports whether an event may have a header once it has passed a source's interceptors.
func maySet(s *plan.Source, header string) bool {
	return s.Opaque || s.MaySet(header) ||
		slices.ContainsFunc(s.Interceptors, func(i *plan.Component) bool { return i.MaySet(header) })
}

// lacking returns the sources whose events reach a sink and cannot have a header.
// With all set, no event that reaches the sink can have it.
func (c *checker) lacking(sink *plan.Sink, header string) (sources []*plan.Source, all bool) {
	if sink.Channel == nil {
		return nil, false
	}
	feeders := c.agent.Feeders(sink.Channel)
	sources = slices.DeleteFunc(slices.Clone(feeders), func(s *plan.Source) bool { return maySet(s, header) })
	return sources, len(sources) > 0 && len(sources) == len(feeders) && !c.agent.Incomplete && !sink.Channel.MaySet(header)
}

// headers finds escapes that read what nothing sets.
func (c *checker) headers() {
	for _, sink := range c.agent.Sinks {
		for s := range sink.All() {
			template, ok := plan.As[plan.Template](s)
			if !ok {
				continue
			}
			for _, header := range template.Headers() {
				if sources, all := c.lacking(sink, header); all {
					c.log.Warnf(diag.MissingHeader, s.Span, "nothing sets the header %q for %s, so %%{%[1]s} is always empty", header, sink).
						Fix("add an interceptor that sets it to %s", sources[0])
				}
			}
			if template.NeedsTimestamp() {
				c.timestamp(sink, s)
			}
		}
	}
}

func (c *checker) timestamp(sink *plan.Sink, s *plan.Setting) {
	clock := sink.ClockOf(s)
	sources, all := c.lacking(sink, "timestamp")
	if len(sources) == 0 || clock != nil && (clock.IsTrue() || clock.Text.IsLate()) {
		return
	}
	d := c.log.Warnf(diag.MissingHeader, s.Span, "%s needs the header \"timestamp\", and nothing sets it for the events of %s", s.Name, sources[0]).
		Fix("give that source a timestamp interceptor").Note(sources[0].Span, "its events would all be set aside")
	if clock != nil {
		d.Hint += ", or set " + clock.Name + " = true"
	}
	if all {
		d.Warning = "" // The sink could deliver nothing at all.
	}
}

// selectors finds multiplexing that discards events.
func (c *checker) selectors() {
	for _, s := range c.agent.Sources {
		selector, ok := stock.As[stock.Multiplexing](s.Selector)
		if !ok {
			continue
		}
		header, hasDefault := selector.Header, selector.Default.Given
		hasMapping := len(selector.Mapping.Items)+len(selector.Optional.Items) > 0
		name, known := plan.As[plan.String](header)
		fix := "add an interceptor that sets it"
		if !header.Given {
			fix = "name the header to route by in " + header.Key
		}
		switch {
		case known && !maySet(s, string(name)) && !hasDefault:
			c.log.Errorf(header.Span, "nothing sets the header %q for %s, so its events match no channel and are all discarded", name, s).
				Fix("%s", fix)
		case known && !maySet(s, string(name)):
			c.log.Warnf(diag.MissingHeader, header.Span, "nothing sets the header %q for %s, so its events all go to the default", name, s).
				Fix("%s", fix)
		case !hasDefault && !hasMapping:
			c.log.Errorf(s.Selector.Span, "%s has no mapping and no default, so its events are all discarded", s).
				Fix("set %smapping.VALUE or %[1]sdefault", s.Selector.Prefix)
		case !hasDefault:
			c.log.Warnf(diag.UnmatchedEvents, s.Selector.Span, "%s discards the events that have no mapping", s).
				Fix("set %sdefault to keep them", s.Selector.Prefix)
		}
	}
}
