package embedded

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/source"
)

func TestRefusalsAndLossesAreErrors(t *testing.T) {
	out := new(agenttest.Capture)
	out.SetDown(true)
	a, err := Start(agent.Info{}, func(a *agent.Agent) *agent.Source {
		c, s := a.Channel("c", memory.New(memory.Config{Capacity: 3, TransactionCapacity: 2})), a.Source("r", new(agenttest.Feed))
		a.Sink("k", out, c)
		s.SendAll(s.Route(c))
		return s
	}, Options{Log: new(agenttest.Log).Logger()})
	if err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		events int
		want   error
	}{{3, source.ErrTooLarge}, {2, nil}, {2, source.ErrFull}, {1, nil}} {
		if err := a.PutAll(t.Context(), make([]Event, step.events)); !errors.Is(err, step.want) {
			t.Errorf("put %d: %v", i, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := a.Stop(ctx); err == nil || !strings.Contains(err.Error(), "3 events were not delivered") {
		t.Errorf("Stop = %v", err)
	}
	if err := a.Put(t.Context(), Event{}); !errors.Is(err, ErrStopped) {
		t.Errorf("Put = %v", err)
	}
}
