package agent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// A sink that has been in one transaction for this long counts as failing.
const hungAfter = 30 * time.Second

// Monitor shows an agent to the outside.
type Monitor interface {
	// Open reads the -Dflume.monitoring settings, and starts. An error stops the
	// agent from starting.
	Open(a *Agent, env *component.Env) error
	Close() error
}

// Watch links monitoring into the agent.
func (a *Agent) Watch(m Monitor) { a.monitor = m }

// Status is an agent at one moment.
type Status struct {
	Agent    string    `json:"agent"`
	Version  string    `json:"version"`
	Hash     string    `json:"hash"`
	Started  time.Time `json:"started"`
	Now      time.Time `json:"now"`
	Stopping bool      `json:"stopping"`
	// FailedUpgrade is when the last upgrade failed, if this agent runs on in place of a newer one.
	FailedUpgrade *time.Time `json:"failedUpgrade,omitempty"`
	// Stuck has a line for each reason that events are not moving. It is empty
	// if the agent is delivering.
	Stuck      []string          `json:"stuck"`
	Components []ComponentStatus `json:"components"` // sinks, channels, then sources
}

// ComponentStatus is a source, a channel or a sink at one moment.
type ComponentStatus struct {
	Kind     component.Kind     `json:"kind"`
	Name     string             `json:"name"`
	Channels []string           `json:"channels,omitempty"` // that it puts to, or takes from
	Trouble  string             `json:"trouble,omitempty"`
	Since    time.Time          `json:"since,omitzero"`
	Metrics  []component.Metric `json:"metrics"`
	// Interceptors has those of a source, in order.
	Interceptors []InterceptorStatus `json:"interceptors,omitempty"`
}

// Metric returns the value of a counter or gauge, or 0 if there is none.
func (c ComponentStatus) Metric(name string) int64 {
	if i := slices.IndexFunc(c.Metrics, func(m component.Metric) bool { return m.Name == name }); i >= 0 {
		return c.Metrics[i].Value
	}
	return 0
}

func statusOf(env *component.Env, channels ...*Channel) ComponentStatus {
	s := ComponentStatus{Kind: env.Kind, Name: env.Name, Metrics: env.Metrics()}
	if since, err := env.Trouble(); err != nil {
		s.Trouble = err.Error()
		s.Since = since
	}
	for _, c := range channels {
		s.Channels = append(s.Channels, c.env.Name)
	}
	s.Channels = slices.Compact(s.Channels)
	return s
}

// Status may be called from any goroutine once the components have been opened.
// It reads against the flow, so that no more has left a channel than has entered it.
func (a *Agent) Status() Status {
	status := Status{
		Agent: a.info.Name, Version: a.info.Version, Hash: a.info.Hash,
		Started: a.started, Now: time.Now(), Stopping: a.isStopping(), Stuck: []string{},
		FailedUpgrade: a.succession.failedUpgrade.Load(),
	}
	for _, r := range a.runners {
		status.addGroup(r.sinks)
	}
	for _, c := range a.channels {
		status.addChannel(c)
	}
	for _, s := range a.sources {
		if s.storage.declared && !a.options.NoSources {
			status.addSource(s)
		}
	}
	return status
}

func (s *Status) addStuck(c ComponentStatus) {
	duration := s.Now.Sub(c.Since).Round(time.Second)
	s.Stuck = append(s.Stuck, fmt.Sprintf("%s %s has been failing for %v: %s", c.Kind, c.Name, duration, c.Trouble))
}

func (s *Status) addGroup(sinks []*Sink) {
	var failing []ComponentStatus
	blocked := false
	for _, sink := range sinks {
		c := statusOf(sink.env, sink.channel)
		if since, err := sink.blockage(s.Now); err != nil {
			c.Trouble = err.Error()
			c.Since = since
			blocked = true
		}
		s.Components = append(s.Components, c)
		if c.Trouble != "" {
			failing = append(failing, c)
		}
	}
	// A group delivers for as long as one of its sinks does.
	if blocked || len(failing) == len(sinks) {
		for _, c := range failing {
			s.addStuck(c)
		}
	}
}

// blockage returns trouble that the other sinks of a group cannot make up for.
func (s *Sink) blockage(now time.Time) (since time.Time, err error) {
	if busySince := s.busySince.Load(); busySince != 0 {
		began := s.agent.started.Add(time.Duration(busySince))
		if now.Sub(began) > hungAfter {
			return began, errors.New("its destination does not answer")
		}
	}
	if s.syncer == nil {
		return time.Time{}, nil
	}
	return s.syncer.trouble()
}

func (s *Status) addChannel(channel *Channel) {
	c := statusOf(channel.env)
	s.Components = append(s.Components, c)
	if c.Trouble != "" {
		s.addStuck(c)
	} else if len(channel.sinks) == 0 && channel.refusing.Load() {
		s.Stuck = append(s.Stuck, fmt.Sprintf("channel %s is full, and no sink takes from it", c.Name))
	}
}

func (s *Status) addSource(source *Source) {
	var channels []*Channel
	for _, t := range source.targets {
		channels = append(channels, t.channel)
	}
	c := statusOf(source.env, channels...)
	c.Interceptors = source.steps.status()
	s.Components = append(s.Components, c)
	if c.Trouble != "" {
		s.addStuck(c)
	}
}

// openMonitor starts monitoring if it is linked, and says so if it is only asked for.
func (a *Agent) openMonitor(env *component.Env) error {
	if a.monitor != nil {
		return a.monitor.Open(a, env)
	}
	if a.options.Properties["flume.monitoring.type"] != "" {
		a.options.Log.Warn("-Dflume.monitoring.type is set, but this agent was built without monitoring; rebuild it with flumec's --metrics flag")
	}
	return nil
}

func (a *Agent) closeMonitor() error {
	if a.monitor == nil {
		return nil
	}
	return a.monitor.Close()
}
