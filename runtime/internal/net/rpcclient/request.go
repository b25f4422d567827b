package rpcclient

import (
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
)

// MaxOrigins is the most origins in one request.
const MaxOrigins = 1024

// Request is what one call sends.
type Request struct {
	Events []event.Event // at least one
	// Single chooses append over appendBatch.
	Single bool
	// Origins cover all the events in order, or are empty. None has the epoch 0.
	Origins []sink.Origin
}

// requestOf returns a request for a batch's events from one index up to another, or for the
// first of those. A request names either all of its events or none, so it ends where that changes.
func requestOf(b *sink.Batch, from, to int, space []sink.Origin) Request {
	if len(b.Origins) == 0 {
		return Request{Events: b.Events[from:to]}
	}
	origins := space[:0]
	covered := from
	start := 0 // the index of the origin's first event
	for _, origin := range b.Origins {
		skipped := covered - start
		start += origin.Events
		if start <= from {
			continue
		}
		isNamed := origin.Epoch != 0
		differs := covered > from && isNamed != (len(origins) > 0)
		if covered == to || differs || len(origins) == MaxOrigins {
			break
		}
		events := min(start, to) - covered
		if isNamed {
			origins = append(origins, sink.Origin{Epoch: origin.Epoch, First: origin.First + uint64(skipped), Events: events})
		}
		covered += events
	}
	return Request{Events: b.Events[from:covered], Origins: origins}
}
