package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/source"
)

// startWith starts an agent whose channel holds three events.
func startWith(t *testing.T, out *agenttest.Capture, stateDir string) *Agent {
	t.Helper()
	a, err := Start(agent.Info{}, func(a *agent.Agent) *agent.Source {
		c := a.Channel("c", memory.New(memory.Config{Capacity: 3, TransactionCapacity: 2}))
		s := a.Source("r", new(agenttest.Feed))
		a.Sink("k", out, c)
		s.SendAll(s.Route(c))
		return s
	}, Options{Log: new(agenttest.Log).Logger(), StateDir: stateDir})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func expired(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func TestRefusalsAndLossesAreErrors(t *testing.T) {
	out := new(agenttest.Capture)
	out.SetDown(true)
	a := startWith(t, out, filepath.Join(os.DevNull, "state"))
	for i, step := range []struct {
		events int
		want   error
	}{{3, source.ErrTooLarge}, {2, nil}, {2, source.ErrFull}, {1, nil}} {
		if err := a.PutAll(t.Context(), make([]Event, step.events)); !errors.Is(err, step.want) {
			t.Errorf("put %d: %v", i, err)
		}
	}
	if err := a.Stop(expired(t)); err == nil || !strings.Contains(err.Error(), "3 events are lost") {
		t.Errorf("Stop = %v", err)
	}
	if err := a.Put(t.Context(), Event{}); !errors.Is(err, ErrStopped) {
		t.Errorf("Put = %v", err)
	}
}

func TestTheNextStartDeliversWhatAStopCouldNot(t *testing.T) {
	out, stateDir := new(agenttest.Capture), t.TempDir()
	out.SetDown(true)
	a := startWith(t, out, stateDir)
	if err := errors.Join(a.PutAll(t.Context(), make([]Event, 2)), a.Stop(expired(t))); err != nil {
		t.Fatal(err)
	}
	out.SetDown(false)
	if err := startWith(t, out, stateDir).Stop(t.Context()); err != nil || out.Count() != 2 {
		t.Errorf("Stop = %v, with %d events delivered", err, out.Count())
	}
}
