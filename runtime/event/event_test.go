package event_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/event"
)

func TestDraftsNeverChangeEachOther(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	names, values := []string{"a", "b", "c", "d"}, [][]byte{[]byte("1"), []byte("2"), nil}
	var pool event.Pool
	for range 300 {
		b := pool.Get()
		shared := append(b.NewHeaders(2), event.Header{Name: "a", Value: b.Copy([]byte("given"))})
		for i := range 20 {
			b.Add(shared, b.Copy(fmt.Append(nil, i)))
		}
		var got, want []event.Event
		d := event.NewDraft(b)
		for i := range b.Events {
			model := slices.Clone(shared)
			d.Load(&b.Events[i])
			for range random.IntN(5) {
				if name := names[random.IntN(len(names))]; random.IntN(8) == 0 {
					model = []event.Header{{Name: name, Value: values[0]}}
					copy(d.ResetHeaders(1), model)
				} else if random.IntN(3) == 0 {
					d.RemoveHeader(name)
					model = slices.DeleteFunc(model, func(h event.Header) bool { return h.Name == name })
				} else {
					value := values[random.IntN(len(values))]
					d.SetHeader(name, value)
					model = event.Set(model, name, value)
				}
			}
			if random.IntN(4) == 0 {
				d.Discard()
			} else {
				got, want = append(got, event.Event{}), append(want, event.Event{Headers: model, Body: d.Body})
				d.Finish(&got[len(got)-1])
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) || fmt.Sprint(event.Clone(got).Events) != fmt.Sprint(want) || b.Events[0].String() != "{a=given} 0" {
			t.Fatalf("got %v\nwant %v", got, want)
		}
		b.Release()
	}
}

func TestEqualHeadersAreStoredOnce(t *testing.T) {
	b, value := event.Of(event.Event{}, event.Event{}), []byte("v")
	d := event.NewDraft(b)
	for i := range b.Events {
		d.Load(&b.Events[i])
		d.SetHeader("k", value)
		d.SetHeader("timestamp", d.Millis())
		d.Finish(&b.Events[i])
	}
	for _, events := range [][]event.Event{b.Events, event.Clone(b.Events).Events} {
		if !event.SameHeaders(events[0].Headers, events[1].Headers) || len(events[1].Headers) != 2 {
			t.Errorf("%v do not share their headers", events)
		}
	}
}
