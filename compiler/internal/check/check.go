// Package check finds what is wrong with an agent as a whole: settings that are
// each valid, and do not work together.
package check

import (
	"strings"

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
}

// Agent reports the agent's faults.
func Agent(a *plan.Agent, log *diag.Log) {
	c := &checker{a, log}
	for _, check := range checks {
		check(c)
	}
}

// all returns the components from a folder of the runtime, such as "source/exec".
func (c *checker) all(folder string) (found []*plan.Component) {
	for component := range c.agent.Components() {
		if component.Spec.Is(folder) {
			found = append(found, component)
		}
	}
	return found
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
		limit := channel.Get("TransactionCapacity")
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
	emptied := map[*plan.Component]bool{}
	for _, s := range c.agent.Sinks {
		emptied[s.Channel] = true
	}
	for _, channel := range c.agent.Channels {
		switch fed := len(c.agent.Feeders(channel)) > 0; {
		case emptied[channel]:
		case !fed:
			c.log.Warnf(diag.UnusedChannel, channel.Span, "no source or sink uses %s", channel).Fix("connect it, or remove it")
		case channel.Get("Capacity") != nil:
			c.log.Warnf(diag.UnusedChannel, channel.Span, "no sink takes from %s, so it will fill up and stop its sources", channel).
				Fix("give it a sink")
		}
	}
}

// ports finds two sources that would listen on one.
func (c *checker) ports() {
	type claim struct {
		source *plan.Source
		port   *plan.Setting
		host   string
	}
	type socket struct {
		port plan.Int
		udp  bool
	}
	claims := map[socket][]claim{}
	for _, s := range c.agent.Sources {
		number, ok := plan.As[plan.Int](s.Get("Port"))
		if !ok || number == 0 {
			continue
		}
		mine := claim{source: s, port: s.Get("Port")}
		for _, field := range []string{"Bind", "Host"} {
			if host := s.Get(field); host != nil && host.Text.String() != "0.0.0.0" && host.Text.String() != "::" {
				mine.host = host.Text.String()
			}
		}
		key := socket{number, strings.Contains(strings.ToLower(s.Spec.Name()), "udp")}
		for _, other := range claims[key] {
			if other.host == mine.host || other.host == "" || mine.host == "" {
				c.log.Errorf(mine.port.Span, "%s and %s both listen on port %d", other.source, s, number).
					Fix("give each its own").Note(other.port.Span, "%s has it here", other.source)
				break
			}
		}
		claims[key] = append(claims[key], mine)
	}
}
