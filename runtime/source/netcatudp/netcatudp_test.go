package netcatudp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

func TestNothingOfADatagramIsLost(t *testing.T) {
	f := (&agenttest.Flow{Source: New(Config{Bind: "127.0.0.1"})}).Start(t)
	conn, large := intaketest.Dial(t, "udp", f), strings.Repeat("x", 9000)
	for _, datagram := range []string{"one\r\n", "\n", "two\n\nthree", large} {
		fmt.Fprint(conn, datagram)
	}
	f.Stop()
	events := f.Events()
	if got := agenttest.Bodies(events); !slices.Equal(got, []string{"one\r", "", "two", "three", large}) || len(events[0].Headers) > 0 {
		t.Errorf("the events are %.80q", events)
	}
}
