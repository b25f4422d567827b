package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// Path is the way from a source, through one channel, to that channel's sinks.
type Path struct {
	Source  string   `json:"source,omitempty"` // empty if the channel has none
	Channel string   `json:"channel"`
	Sinks   []string `json:"sinks"`
	Risks   []Risk   `json:"risks"`
}

// Risk is one way in which an event may never arrive.
type Risk struct {
	At   string `json:"at"` // the kind and name of a component
	Text string `json:"text"`
}

const (
	datagrams  = "datagrams are lost while the agent is down or its channel is full"
	unanswered = "senders get no answer, so a crash loses what is in the socket, and a stop what they write once it has closed"
	notKnown   = "it is a plug-in, and what it keeps safe is not known"
)

// What each component may lose, whatever its settings, by its folder in the runtime.
var inherent = map[string]string{
	"source/exec":             "what the command would print while the agent is down is never read",
	"source/netcatudp":        datagrams,
	"source/syslog/syslogudp": datagrams,
	"source/syslog/syslogtcp": unanswered,
	"source/syslog/multiport": unanswered,
	"source/taildir":          "lines are lost if their file is deleted, compressed or truncated before they are read or, after a crash, delivered",
	"source/kafka":            "records are lost if retention deletes them before they are delivered",
	"interceptor/regexfilter": "it drops events by rule",
	"interceptor/jsonfilter":  "it drops events by rule",
	"interceptor/morphline":   "it drops the events that its morphline does not pass on",
	"sink/solr":               "it drops the events that its morphline does not load",
	"sink/null":               "it discards every event",
	"sink/logger":             "it logs only the start of each body, and keeps nothing",
}

// readsAgain reports whether a source moves its position only over events that are safe.
func readsAgain(s *plan.Source) bool {
	if s.Spec.Is("source/jms") {
		// A topic sends a message again only to a durable subscription.
		kind, _ := plan.As[plan.String](s.Get("Type"))
		durable, _ := plan.As[plan.Bool](s.Get("Durable"))
		return kind == "queue" || bool(durable)
	}
	return slices.ContainsFunc([]string{"source/taildir", "source/spooldir", "source/kafka", "source/sql"}, s.Spec.Is)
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
			all = append(all, p)
		}
	}
	for _, s := range a.Sources {
		for _, c := range s.Channels {
			if slices.ContainsFunc(s.Routes(), func(r plan.Route) bool { return slices.Contains(r.Required, c) || slices.Contains(r.Optional, c) }) {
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

// of adds the risks that a component has on any path.
func (p *Path) of(c *plan.Component) {
	if c.Spec.IsPlugin() {
		p.risk(c, notKnown)
	} else if text := inherent[strings.TrimPrefix(c.Spec.Path, spec.Runtime)]; text != "" {
		p.risk(c, "%s", text)
	}
	if acks := c.Get("Acks"); c.Spec.Is("sink/kafka") || c.Spec.Is("channel/kafka") && p.Source != "" {
		switch level, _ := plan.As[plan.String](acks); {
		case acks.Text.IsLate():
			p.risk(c, "unless %s turns out to be all, the death of a broker loses events", acks.Name)
		case level == "0":
			p.risk(c, "with %s = 0 it does not wait for the broker, so any fault loses events", acks.Name)
		case level == "1":
			p.risk(c, "with %s = 1, the death of a broker loses what its replicas have not copied", acks.Name)
		}
	}
}

// mayBeOff reports whether a component has a switch that is false or late.
func mayBeOff(s *plan.Setting) bool {
	on, _ := plan.As[plan.Bool](s)
	return s != nil && s.Value != nil && !bool(on)
}

func (p *Path) toChannel(s *plan.Source, channel *plan.Component) {
	p.of(s.Component)
	if s.Spec.Is("source/netcat") && mayBeOff(s.Get("AckEveryEvent")) {
		p.risk(s.Component, unanswered)
	}
	for _, i := range s.Interceptors {
		p.of(i)
	}
	p.of(s.Selector)
	if slices.ContainsFunc(s.Routes(), func(r plan.Route) bool { return len(r.Required)+len(r.Optional) == 0 }) {
		p.risk(s.Selector, "it discards the events that it has no channel for")
	}
	if isOptional(s, channel) {
		p.risk(channel, "it is optional, so it gets no copy while it is full")
	}
}

func isOptional(s *plan.Source, channel *plan.Component) bool {
	return slices.ContainsFunc(s.Routes(), func(r plan.Route) bool { return slices.Contains(r.Optional, channel) })
}

func (p *Path) inChannel(s *plan.Source, c *plan.Component, drained bool) {
	p.of(c)
	if !drained && !c.Spec.Is("channel/kafka") {
		p.risk(c, "no sink empties it, so nothing is delivered and it fills up")
	}
	if s == nil {
		return
	}
	if sync := c.Get("Storage.FsyncPerTransaction"); mayBeOff(sync) {
		p.risk(c, "without %s, a power cut loses what came since the last sync", sync.Name)
	}
	// An optional channel is never waited for.
	if readsAgain(s) && !isOptional(s, c) {
		return
	}
	switch {
	case c.Spec.Is("channel/memory"):
		p.risk(c, "a crash loses what is in memory; a stop saves it in the state folder, which must outlive the process")
	case c.Spec.Is("channel/spillable"):
		p.risk(c, "a crash loses the part that is in memory")
	}
}

func (p *Path) inSink(source *plan.Source, s *plan.Sink) {
	p.of(s.Component)
	local := s.Spec.Is("sink/fileroll") || s.Spec.Is("sink/hdfs") && strings.HasPrefix(s.Get("Path").Text.String(), "file:")
	// A source that reads again has the sink sync before it forgets anything.
	if local && s.Channel.Spec.Is("channel/memory") && source != nil && (!readsAgain(source) || isOptional(source, s.Channel)) {
		p.risk(s.Component, "behind a memory channel it does not sync each batch, so a power cut loses the latest lines")
	}
}
