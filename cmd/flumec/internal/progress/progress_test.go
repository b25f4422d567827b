package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlySlowWorkIsShownAndThenErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		after := func(d time.Duration) string {
			var screen strings.Builder
			done := show(&screen)
			time.Sleep(d)
			done()
			return screen.String()
		}
		if got := after(900 * time.Millisecond); got != "" {
			t.Errorf("quick work showed %q", got)
		}
		if got := after(2500 * time.Millisecond); !strings.Contains(got, "building, 2 s") || !strings.HasSuffix(got, "\r\x1b[K") {
			t.Errorf("slow work showed %q", got)
		}
	})
}
