package stress_test

import (
	"slices"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/source/stress"
)

func TestTheLowerLimitApplies(t *testing.T) {
	f := (&agenttest.Flow{Source: stress.New(stress.Config{Size: 2, BatchSize: 2, MaxTotalEvents: 9, MaxSuccessfulEvents: 3})}).Start(t)
	got := agenttest.Bodies(f.Take(3))
	if f.Stop(); !slices.Equal(got, slices.Repeat([]string{"\x7f\x7f"}, 3)) || f.Count() > 0 {
		t.Errorf("got %q, and %d more", got, f.Count())
	}
}

func TestTheRateIsNotExceeded(t *testing.T) {
	began := time.Now()
	c := stress.Config{BatchSize: 10, MaxTotalEvents: -1, MaxSuccessfulEvents: -1, MaxEventsPerSecond: 1000}
	(&agenttest.Flow{Source: stress.New(c)}).Start(t).Take(110)
	if took := time.Since(began); took < 100*time.Millisecond {
		t.Errorf("11 batches took only %v", took)
	}
}
