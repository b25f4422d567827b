package loadbalancing_test

import (
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/selector/loadbalancing"
)

func TestEachEventGetsOneChannel(t *testing.T) {
	inTurn := slices.Repeat([]uint64{1, 2, 4}, 100)
	for _, policy := range []string{"round_robin", "random"} {
		s := loadbalancing.New(loadbalancing.Config{Policy: policy})
		if err := s.Begin([]string{"a", "b", "c"}); err != nil {
			t.Fatal(err)
		}
		var got []uint64
		for range inTurn {
			got = append(got, s.Select(nil).Required)
		}
		if slices.Equal(got, inTurn) != (policy == "round_robin") || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), inTurn[:3]) {
			t.Errorf("%s chose %v", policy, got)
		}
	}
}
