package agent_test

import (
	"fmt"
	"strconv"
	"testing"
)

func TestOnlyOneFlowThroughASmallChannelTakesTurns(t *testing.T) {
	for _, c := range []struct {
		capacities []int
		want       bool
	}{{[]int{1000}, true}, {[]int{100_000}, false}, {[]int{1000, 1000}, false}} {
		t.Run(fmt.Sprint(c.capacities), func(t *testing.T) {
			r := newRig(t)
			r.source()
			for i, capacity := range c.capacities {
				r.outlet(strconv.Itoa(i), capacity)
			}
			if got := r.TakesTurns(); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
