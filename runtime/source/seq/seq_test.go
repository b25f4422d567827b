package seq_test

import (
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/source/seq"
)

func TestCountsToTheTotal(t *testing.T) {
	f := (&agenttest.Flow{Source: seq.New(seq.Config{BatchSize: 3, TotalEvents: new(int64(5))})}).Start(t)
	got := agenttest.Bodies(f.Take(5))
	if f.Stop(); !slices.Equal(got, []string{"0", "1", "2", "3", "4"}) || f.Count() > 0 {
		t.Errorf("got %q, and %d more", got, f.Count())
	}
}
