package simple

import (
	"regexp"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink/hbase"
)

func TestKeysNeverRepeat(t *testing.T) {
	for suffix, pattern := range map[string]string{
		"uuid":   `^p[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`,
		"random": `^p-?\d+$`, "timestamp": `^p7-\w{10}-\d+$`, "nano": `^p\d{19}$`,
	} {
		s, shape, seen := New(Config{RowPrefix: "p", Suffix: suffix}), regexp.MustCompile(pattern), map[string]bool{}
		for range 1000 {
			row := hbase.Row{Millis: 7}
			if err := s.Serialize(&row, &event.Event{}); err != nil || !shape.Match(row.Key) || seen[string(row.Key)] {
				t.Fatalf("%s: key %s, %v", suffix, row.Key, err)
			}
			seen[string(row.Key)] = true
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	s, e := New(Config{Suffix: "uuid"}), event.Event{Body: []byte("body")}
	var row hbase.Row
	// The row's cells grow by doubling, which rounds to none for each event.
	if n := testing.AllocsPerRun(1000, func() { row.Key = row.Key[:0]; _ = s.Serialize(&row, &e) }); n != 0 {
		t.Errorf("%v allocations for each event", n)
	}
}
