package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// Guarantee is how often an event on a path arrives, unless a rule of the file drops it.
type Guarantee string

// The guarantees.
const (
	MayLose     Guarantee = "may lose"
	AtLeastOnce Guarantee = "at least once"
	ExactlyOnce Guarantee = "exactly once"
)

const useFileChannel = "make %s a file channel"

// judge follows the risks, which have noted what it would take to lose nothing.
func (p *Path) judge(a *plan.Agent, source *plan.Source, channel *plan.Component, sinks []*plan.Sink) {
	if len(p.changes) > 0 {
		p.conclude(MayLose)
		return
	}
	if source != nil {
		p.judgeSource(source)
	}
	if !p.needs(channel, channel.Spec.Exact) {
		p.change(useFileChannel, channel)
	}
	p.judgeSinks(a, sinks)
	if len(p.changes) > 0 {
		p.conclude(AtLeastOnce)
		return
	}
	p.Guarantee = ExactlyOnce
}

func (p *Path) conclude(g Guarantee) {
	p.Guarantee = g
	p.Raise = strings.Join(p.changes, "; and ")
	p.Provided = nil
}

// change notes something that the path needs for a better guarantee.
func (p *Path) change(format string, args ...any) {
	p.changes = appendNew(p.changes, fmt.Sprintf(format, args...))
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// needs notes what it takes for a component to keep one of its promises. It reports false if it makes none.
func (p *Path) needs(c *plan.Component, promises []spec.Promise) bool {
	for _, promise := range promises {
		if c.Judge(promise.If) != plan.Yes {
			continue
		}
		if promise.Provided != "" {
			p.Provided = appendNew(p.Provided, promise.Provided)
		}
		return true
	}
	if len(promises) == 0 {
		return false
	}
	condition := promises[0].If
	p.change("set %s = %s for %s", c.Get(condition.Field).Name, condition.Value, c)
	return true
}

func (p *Path) judgeSource(s *plan.Source) {
	if !p.needs(s.Component, s.Spec.Claims) {
		p.change("replace %s with one whose events can be recognised, such as TAILDIR, spooldir or Kafka", s)
	}
	switch routing := s.Routing(); {
	case routing.Doubt == s.Selector:
		p.change("give %s a replicating selector, or a multiplexing one whose header is named in the file", s)
	case routing.Doubt != nil:
		p.change("route by another header than %q, which %s could change when an event is read again", routing.Header, routing.Doubt)
	}
}

func (p *Path) judgeSinks(a *plan.Agent, sinks []*plan.Sink) {
	if len(sinks) == 0 {
		p.change("deliver with file_roll or hdfs")
	}
	for _, s := range sinks {
		if !p.needs(s.Component, slices.Concat(s.Spec.Undoes, s.Spec.Claims)) {
			p.change("replace %s with file_roll, hdfs, or avro to another flumec agent", s)
			continue
		}
		// What one destination may have goes on to another, which cannot know of it.
		group := slices.IndexFunc(a.Groups, func(g *plan.Group) bool { return len(g.Sinks) > 1 && slices.Contains(g.Sinks, s) })
		switch {
		case group >= 0:
			p.change("use one sink in place of group %q", a.Groups[group].Name)
		case len(sinks) > 1 && len(s.Spec.Undoes) == 0:
			p.change("give %s only one sink", s.Channel)
		}
	}
}

// mendLoss notes the change that ends a loss which a component declares.
func (p *Path) mendLoss(c *plan.Component, loss spec.Loss) {
	switch {
	case dropsByRule(c):
	case loss.If.Field != "":
		p.change("change %s of %s", c.Get(loss.If.Field).Name, c)
	case c.MeetsAny(c.Spec.Rereads):
		// All that such a source can lose is input that somebody has taken from it.
	case c.IsHosted() && c.Spec.Kind == spec.Sink:
		// It is trusted as Flume trusts it.
	case c.Spec.Kind == spec.Source:
		p.change("replace %s with one that reads again or answers its senders", c)
	default:
		p.change("replace %s with one that keeps every event", c)
	}
}

// dropsByRule reports whether what a component loses is what the file asks it to.
func dropsByRule(c *plan.Component) bool {
	return c.Spec.Kind == spec.Interceptor || c.Spec.Kind == spec.Selector
}
