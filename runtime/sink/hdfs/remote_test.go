package hdfs_test

import (
	"errors"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs/datastream"
)

// farAway is a serializer.Remote that writes lines and a footer. It refuses the body "abad".
type farAway struct {
	down    *bool
	waiting []string
}

func (f *farAway) NewEncoder() serializer.Encoder { return &farAway{down: f.down} }
func (f *farAway) Flush(dst []byte) []byte        { return dst }
func (f *farAway) End(dst []byte) ([]byte, error) { return append(dst, "end"...), nil }

func (f *farAway) Append(dst []byte, e *event.Event) ([]byte, error) {
	f.waiting = append(f.waiting, string(e.Body))
	return dst, nil
}

func (f *farAway) Exchange(dst []byte, refuse func(int, error)) ([]byte, error) {
	if *f.down {
		return dst, errors.New("the process has died")
	}
	for n, body := range f.waiting {
		if body == "abad" {
			refuse(n, errors.New("it threw"))
		} else {
			dst = append(dst, body+"\n"...)
		}
	}
	f.waiting = nil
	return dst, nil
}

func TestARemoteSerializer(t *testing.T) {
	dir := t.TempDir()
	down := false
	c := config(dir)
	c.RollCount = 3
	c.FileType = datastream.New(datastream.Config{Serializer: &farAway{down: &down}})
	s := open(t, c, t.TempDir())
	first := deliver(t, s, keyed("a1 b1 abad a2 a3"))
	for i, e := range first.Events {
		if fate, _ := first.Fate(i); (fate == sink.Rejected) != (string(e.Body) == "abad") {
			t.Errorf("the fate of %s is %v", e.Body, fate)
		}
	}

	down = true
	if fate, _ := deliver(t, s, keyed("a4")).Fate(0); fate != sink.Held {
		t.Errorf("in an outage, an event's fate is %v", fate)
	}
	down = false
	must(t, s.Close(t.Context()))
	expect(t, dir, "a/f=a1 a2 end", "a/f=a3 ", "b/f=b1 end")
}
