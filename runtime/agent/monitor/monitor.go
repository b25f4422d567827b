// Package monitor serves an agent's counters and health: Flume's JSON, Prometheus
// text and Ganglia. An agent links it only when it is built with --metrics.
package monitor

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Prefix begins the name of every monitoring property.
const Prefix = "flume.monitoring."

const httpClass = "org.apache.flume.instrumentation.http.httpmetricsserver"

type monitor struct {
	defaults component.Properties
	running  io.Closer
}

// New returns monitoring that does nothing until -Dflume.monitoring.type asks
// for it. Defaults are properties, as name=value, that the agent's own override.
func New(defaults ...string) agent.Monitor {
	m := &monitor{defaults: component.Properties{}}
	for _, property := range defaults {
		name, value, _ := strings.Cut(property, "=")
		m.defaults[name] = value
	}
	return m
}

func (m *monitor) settings(given component.Properties) settings {
	s := settings(maps.Clone(m.defaults))
	maps.Copy(s, given)
	return s
}

// Wants returns the port that Open would claim, for a hand-over.
func (m *monitor) Wants(given component.Properties) []handover.Want {
	s := m.settings(given)
	kind := s.kind()
	port, err := s.port()
	if err != nil || kind != "http" && kind != httpClass {
		return nil
	}
	return ports.WantTCP(s.text("bind", ""), int(port), handover.NoProtocol)
}

func (m *monitor) Open(a *agent.Agent, env *component.Env) (err error) {
	s := m.settings(env.Properties)
	switch s.kind() {
	case "":
	case "http", httpClass:
		m.running, err = serve(func() agent.Status { return redact(a.Status()) }, env, s)
	case "ganglia", "org.apache.flume.instrumentation.gangliaserver":
		m.running, err = report(a.Status, env, s)
	default:
		err = errors.New("-D" + Prefix + "type must be http or ganglia")
	}
	return err
}

func (m *monitor) Close() error {
	if m.running == nil {
		return nil
	}
	return m.running.Close()
}

type settings component.Properties

func (s settings) kind() string { return strings.ToLower(s.text("type", "")) }

func (s settings) port() (int64, error) { return s.number("port", "41414", 0, 65535) }

func (s settings) text(name, fallback string) string {
	if value := setting.Trim(s[Prefix+name]); value != "" {
		return value
	}
	return fallback
}

func (s settings) number(name, fallback string, low, high int64) (int64, error) {
	n, err := setting.Int(s.text(name, fallback), low, high)
	if err != nil {
		return 0, fmt.Errorf("-D%s%s %w", Prefix, name, err)
	}
	return n, nil
}
