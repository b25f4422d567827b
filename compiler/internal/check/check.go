// Package check finds what is wrong with an agent as a whole: settings that are
// each valid, and do not work together. A check only reads the plan. It goes by the
// components' traits where it can, and otherwise by the typed views of package stock.
package check

import (
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// checker looks at one agent, whose plan lacks whatever had errors.
type checker struct {
	agent *plan.Agent
	log   *diag.Log
}

// checks run in this order. Advice on one type of component has a file of its
// own, and a line here.
var checks = []func(*checker){
	(*checker).bounds,
	(*checker).batches,
	(*checker).channels,
	(*checker).ports,
	(*checker).headers,
	(*checker).selectors,
	(*checker).priorities,
	(*checker).extractors,
	(*checker).builtIns,
	(*checker).sql,
	(*checker).execTail,
	(*checker).positionFiles,
	(*checker).shellGlobs,
	(*checker).ownFiles,
	(*checker).network,
	(*checker).storage,
	(*checker).jdbcChannels,
	(*checker).elasticsearch,
	(*checker).hbase,
	(*checker).hive,
	(*checker).jms,
	(*checker).irc,
	(*checker).kafka,
	(*checker).hdfs,
	(*checker).parquet,
}

// Agent reports the agent's faults.
func Agent(a *plan.Agent, log *diag.Log) {
	c := &checker{a, log}
	for _, check := range checks {
		check(c)
	}
}

// isDefault returns the words that say a value is not in the file.
func isDefault(s *plan.Setting) string {
	if s.Given {
		return ""
	}
	return " (the default)"
}

// bounds checks the tag "atmost".
func (c *checker) bounds() {
	for component := range c.agent.Components() {
		for s := range component.All() {
			limit := component.Get(s.Field.AtMost)
			value, known := plan.As[plan.Int](s)
			most, bounded := plan.As[plan.Int](limit)
			if !known || !bounded || value <= most {
				continue
			}
			at, other := s, limit
			if !s.Given {
				at, other = limit, s
			}
			d := c.log.Errorf(at.Span, "%s has a %s of %d%s, above its %s of %d%s",
				component, s.Name, value, isDefault(s), limit.Name, most, isDefault(limit)).
				Fix("raise %s to %d, or lower %s to %d", limit.Name, value, s.Name, most)
			if other.Given {
				d.Note(other.Span, "%s is set here", other.Name)
			}
		}
	}
}

// batches checks batch sizes against the channels, as Flume does.
func (c *checker) batches() {
	check := func(component, channel *plan.Component) {
		limit := channel.Flagged(spec.BatchLimit)
		most, bounded := plan.As[plan.Int](limit)
		for s := range component.All() {
			if size, ok := plan.As[plan.Int](s); ok && bounded && s.Field.Has(spec.Batch) && size > most {
				c.log.Errorf(s.Span, "%s has a %s of %d%s, above the transactionCapacity of %s, which is %d%s",
					component, s.Name, size, isDefault(s), channel, most, isDefault(limit)).
					Fix("lower %s to %d, or raise transactionCapacity to %d", s.Name, most, size).
					Note(limit.Span, "%s takes %d events at a time", channel, most)
			}
		}
	}
	for _, s := range c.agent.Sources {
		for _, channel := range s.Channels {
			check(s.Component, channel)
		}
	}
	for _, s := range c.agent.Sinks {
		if s.Channel != nil {
			check(s.Component, s.Channel)
		}
	}
}

// channels finds those that would only fill up.
func (c *checker) channels() {
	if c.agent.Incomplete {
		return // The missing part may be the very one.
	}
	for _, channel := range c.agent.Channels {
		switch {
		case c.agent.IsDrained(channel):
		case len(c.agent.Feeders(channel)) == 0:
			c.log.Warnf(diag.UnusedChannel, channel.Span, "no source or sink uses %s", channel).Fix("connect it, or remove it")
		case !channel.Spec.Shared:
			c.log.Warnf(diag.UnusedChannel, channel.Span, "no sink takes from %s, so it will fill up and stop its sources", channel).
				Fix("give it a sink")
		}
	}
}
