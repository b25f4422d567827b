package jvm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

const (
	// timeoutProperty is the -D that says, in seconds, how long a class may take to answer.
	timeoutProperty = "flumec.java.timeout"
	defaultTimeout  = time.Minute
	// restartGap is the least time between two starts.
	restartGap = time.Second
	pulseEvery = 5 * time.Second
)

// Config is what the compiler knows of the JVM.
type Config struct {
	// Jars has the class path, in the order of the files' names.
	Jars fs.FS
	// Version is the oldest Java that loads the classes.
	Version int
	// Flags are the agent's own for the JVM.
	Flags []string
}

// Machine keeps a JVM for an agent. Whoever needs it starts it again after it has ended.
type Machine struct {
	config  Config
	env     *component.Env
	timeout time.Duration
	// preflights are opened at the start, to find a class that cannot be made or configured.
	preflights []*Session

	mu      sync.Mutex // held while a JVM starts
	current *process
	started time.Time
	closed  bool

	countersMu sync.Mutex
	counters   map[string]*counters // by owner
}

// counters copies a component's Java counters to its metrics.
type counters struct {
	env *component.Env
	// byName has nil for a counter that the agent keeps itself.
	byName map[string]*atomic.Int64
}

// New returns a machine that is yet to be opened.
func New(config Config) *Machine {
	return &Machine{config: config, timeout: defaultTimeout, counters: map[string]*counters{}}
}

// OpenAtStart has Open open a session too.
func (m *Machine) OpenAtStart(s *Session) { m.preflights = append(m.preflights, s) }

// Timeout returns how long a class may take to answer.
func (m *Machine) Timeout() time.Duration { return m.timeout }

// Open starts the JVM.
func (m *Machine) Open(env *component.Env) error {
	m.env = env
	if text, given := env.Properties[timeoutProperty]; given {
		seconds, err := strconv.ParseUint(strings.TrimSpace(text), 10, 24)
		if err != nil || seconds == 0 {
			return fmt.Errorf("-D%s must be a number of seconds, not %q", timeoutProperty, text)
		}
		m.timeout = time.Duration(seconds) * time.Second
	}
	if _, err := m.running(context.Background()); err != nil {
		return err
	}
	for _, s := range m.preflights {
		if err := s.Open(context.Background()); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", s.Owner, err), m.Close())
		}
	}
	return nil
}

// Close ends the JVM for good.
func (m *Machine) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	if m.current != nil {
		m.current.stop()
	}
	return nil
}

// running returns the JVM, and starts one if the last has ended.
func (m *Machine) running(ctx context.Context) (*process, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil && !m.current.hasEnded() {
		return m.current, nil
	}
	if m.closed || ctx.Err() != nil {
		return nil, errors.New("the JVM has ended, and the agent is stopping")
	}
	component.Sleep(ctx, time.Until(m.started.Add(restartGap)))
	m.started = time.Now()

	p, err := start(m.config, m.env)
	if err != nil {
		return nil, err
	}
	pulse := &Session{Machine: m, Kind: "pulse", Owner: "the agent"}
	err = m.greet(ctx, p, pulse)
	if err != nil {
		_ = p.kill(err) // It returns the same error.
		return nil, err
	}
	p.serving.Store(true)
	p.watchers.Go(func() { m.watch(p, pulse) })
	m.current = p
	return p, nil
}

// greet makes sure that a new JVM works, and is recent enough.
func (m *Machine) greet(ctx context.Context, p *process, pulse *Session) error {
	if err := pulse.openOn(ctx, p); err != nil {
		return err
	}
	version, err := m.takePulse(ctx, pulse)
	if err == nil && version < m.config.Version {
		return fmt.Errorf("the agent's classes need Java %d, and %s is Java %d; set JAVA_HOME to a newer one", m.config.Version, p.program, version)
	}
	return err
}

// watch ends a JVM that no longer answers, as when it does nothing but collect garbage.
func (m *Machine) watch(p *process, pulse *Session) {
	defer pulse.Drop()
	ticker := time.NewTicker(pulseEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-p.stopping.Done():
		case <-p.ended:
			return
		}
		// The last pulse brings the final counts.
		isLast := p.stopping.Err() != nil
		_, err := m.takePulse(p.stopping, pulse)
		if err != nil {
			_ = p.kill(err) // Those who use the JVM report this.
			return
		}
		if isLast {
			return
		}
	}
}

// takePulse copies the counters, and returns Java's version.
func (m *Machine) takePulse(ctx context.Context, pulse *Session) (version int, err error) {
	pulse.Begin()
	reply, err := pulse.Call(ctx, nil)
	if err != nil {
		return 0, err
	}
	version, err = strconv.Atoi(strings.TrimPrefix(reply.Text(), "1."))

	m.countersMu.Lock()
	defer m.countersMu.Unlock()
	for range reply.Count() {
		owner := m.counters[reply.Text()]
		for range reply.Count() {
			name := reply.Text()
			owner.set(name, reply.Long())
		}
	}
	return version, errors.Join(err, reply.Err())
}

// Owner returns the name of a component for its sessions, and has the counters of their classes join its own.
func (m *Machine) Owner(env *component.Env) string {
	owner := string(env.Kind) + " " + env.Name
	c := &counters{env: env, byName: map[string]*atomic.Int64{}}
	for _, metric := range env.Metrics() {
		c.byName[metric.Name] = nil
	}
	m.countersMu.Lock()
	defer m.countersMu.Unlock()
	if m.counters[owner] == nil {
		m.counters[owner] = c
	}
	return owner
}

// maxCounters bounds a class that names its counters after what it reads.
const maxCounters = 256

func (c *counters) set(name string, value int64) {
	if c == nil {
		return
	}
	counter, known := c.byName[name]
	if !known && len(c.byName) < maxCounters {
		counter = c.env.Counter(name)
		c.byName[name] = counter
	}
	if counter != nil {
		counter.Store(value)
	}
}
