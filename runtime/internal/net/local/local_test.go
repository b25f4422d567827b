//go:build unix

package local

import "testing"

func TestOnlyTheOwnerAndRootMayAsk(t *testing.T) {
	for _, c := range []struct {
		asker, owner int
		want         bool
	}{{7, 7, true}, {0, 7, true}, {8, 7, false}, {7, 0, false}} {
		if got := mayAsk(c.asker, c.owner); got != c.want {
			t.Errorf("user %d asking user %d: %v", c.asker, c.owner, got)
		}
	}
}
