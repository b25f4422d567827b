package null_test

import (
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink/null"
)

func TestDiscardsAndCounts(t *testing.T) {
	f := (&agenttest.Flow{Sink: null.New(null.Config{BatchSize: 10, LogEveryNEvents: 25})}).Start(t)
	f.Put(make([]event.Event, 25)...)
	f.WaitLog("events=25")
	f.Drained()
}
