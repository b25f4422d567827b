package event_test

import (
	"bytes"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// A source fills a batch with copies of what it has read.
func ExampleBatch() {
	var pool event.Pool
	b := pool.Get()
	defer b.Release()
	headers := append(b.NewHeaders(1), event.Header{Name: "host", Value: b.Copy([]byte("web1"))})
	for line := range bytes.SplitSeq([]byte("up,down"), []byte(",")) {
		b.Add(headers, b.Copy(line))
	}
	fmt.Println(b.Events)
	// Output: [{host=web1} up {host=web1} down]
}

// An interceptor changes an event through a draft, which the agent loads and finishes.
func ExampleDraft() {
	intercept := func(e *event.Draft) (keep bool) {
		level, rest, found := bytes.Cut(e.Body, []byte(" "))
		e.SetHeader("level", level)
		e.Body = e.Copy(bytes.ToUpper(rest))
		return found
	}
	b := event.Of(event.Event{Body: []byte("warn disk is full")})
	draft := event.NewDraft(b)
	if draft.Load(&b.Events[0]); intercept(&draft) {
		draft.Finish(&b.Events[0])
	}
	fmt.Println(b.Events[0])
	// Output: {level=warn} DISK IS FULL
}
