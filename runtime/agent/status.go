package agent

import (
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
		s.Trouble, s.Since = err.Error(), since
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
		Started: a.started, Now: time.Now(), Stopping: a.reading.Err() != nil, Stuck: []string{},
	}
	stuck := func(c ComponentStatus) {
		status.Stuck = append(status.Stuck, fmt.Sprintf("%s %s has been failing for %v: %s", c.Kind, c.Name, status.Now.Sub(c.Since).Round(time.Second), c.Trouble))
	}

	for _, r := range a.runners {
		var failing []ComponentStatus
		hung := false
		for _, s := range r.sinks {
			c := statusOf(s.env, s.channel)
			if since, err := s.syncTrouble(); err != nil {
				c.Trouble, c.Since, hung = err.Error(), since, true
			}
			if began := s.busySince.Load(); began != 0 && status.Now.Sub(a.started)-time.Duration(began) > hungAfter {
				c.Trouble, c.Since, hung = "its destination does not answer", a.started.Add(time.Duration(began)), true
			}
			if status.Components = append(status.Components, c); c.Trouble != "" {
				failing = append(failing, c)
			}
		}
		// A group delivers for as long as one of its sinks does.
		for i := 0; i < len(failing) && (hung || len(failing) == len(r.sinks)); i++ {
			stuck(failing[i])
		}
	}
	for _, ch := range a.channels {
		c := statusOf(ch.env)
		if status.Components = append(status.Components, c); c.Trouble != "" {
			stuck(c)
		} else if len(ch.sinks) == 0 && ch.refusing.Load() {
			status.Stuck = append(status.Stuck, fmt.Sprintf("channel %s is full, and no sink takes from it", c.Name))
		}
	}
	for _, s := range a.sources {
		if !s.keeper.listed || a.options.NoSources {
			continue
		}
		var channels []*Channel
		for _, t := range s.targets {
			channels = append(channels, t.channel)
		}
		c := statusOf(s.env, channels...)
		if status.Components = append(status.Components, c); c.Trouble != "" {
			stuck(c)
		}
	}
	return status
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
