package expect

import (
	"fmt"
	"testing"
	"time"
)

func TestDiffer(t *testing.T) {
	began := time.Now().Add(-time.Minute)
	stamped := func(at time.Time) string { return fmt.Sprintf("event 1: a\n  header timestamp = %d\n", at.UnixMilli()) }
	for name, c := range map[string]struct {
		inJava, mapped string
		differences    int
	}{
		"the clock":      {stamped(began), stamped(began.Add(time.Second)), 0},
		"an older time":  {stamped(began.Add(-time.Hour)), stamped(began), 1},
		"who dropped it": {"event 1: a\n  dropped by interceptor x\n", "event 1: a\n  dropped by interceptor y\n", 0},
		"a fault":        {"event 1: a\n", "event 1: a\n  fault: no time\n", 0},
		"set aside":      {"event 1: a\n  set aside: it threw\n", "event 1: a\n  dropped by interceptor y\n", 1},
		"two of one":     {"event 1: a\nevent 1: a\n", "event 1: a\n", 1},
	} {
		differences, total := Differ(c.inJava+"event 2: b\n", c.mapped+"event 2: b\n", began)
		if len(differences) != c.differences || total != 2 {
			t.Errorf("%s: of %d events, these differ: %q", name, total, differences)
		}
	}
}
