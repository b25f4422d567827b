package elasticsearch

import (
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
)

func TestItems(t *testing.T) {
	const action = `{"create":{"_index":"logs-1970-01-01"}}` + "\n"
	for _, c := range []struct {
		dynamic bool
		event   event.Event
		want    string
	}{
		{false, agenttest.Event("hi", "host", "h", "timestamp", "1"),
			`{"@message":"hi","@timestamp":"1970-01-01T00:00:00.001Z","@source_host":"h","@fields":{"host":"h","timestamp":"1"}}`},
		{false, agenttest.Event("", "type", "a", "@type", "b"), `{"@message":"","@fields":{"type":"a","@type":"b"}}`},
		{true, agenttest.Event("{\n\"a\": 1}\n", "body", "{x"), `{"body":{"a": 1},"body_header":"{x"}`},
		{true, agenttest.Event("{}\n{\"delete\":{}}\\\xff"), `{"body":"{}\u000a{\"delete\":{}}\\` + "\uFFFD\"}"},
	} {
		enc := encoder{index: escape.Text("logs").Bind(escape.Options{}), dated: true, dynamic: c.dynamic}
		got, err := enc.appendItem(nil, &c.event, time.Unix(5, 0))
		if string(got) != action+c.want+"\n" {
			t.Errorf("got %s, %v\nwant %s", got, err, c.want)
		}
	}
}

func TestItemsAllocateNothing(t *testing.T) {
	enc := encoder{index: escape.Text("logs").Bind(escape.Options{}), dated: true}
	e, lines := agenttest.Event(`{"a":1}`, "host", "h", "timestamp", "1700000000000"), []byte(nil)
	if n := testing.AllocsPerRun(100, func() { lines, _ = enc.appendItem(lines[:0], &e, time.Time{}) }); n != 0 {
		t.Errorf("%v allocations for each event", n)
	}
}
