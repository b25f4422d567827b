package agent_test

import (
	"strconv"
	"testing"
)

func TestOnlyOneFlowThroughASmallChannelTakesTurns(t *testing.T) {
	for _, c := range []struct {
		capacities []int
		want       bool
	}{{[]int{1000}, true}, {[]int{100_000}, false}, {[]int{1000, 1000}, false}} {
		r := newRig(t)
		r.source()
		for i, capacity := range c.capacities {
			r.outlet(strconv.Itoa(i), capacity)
		}
		if got := r.TakesTurns(); got != c.want {
			t.Errorf("channels of %v: got %t", c.capacities, got)
		}
	}
}
