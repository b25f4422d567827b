package rpcclient

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
)

// namesOf returns an origin for each event, which is zero if it has no name.
func namesOf(origins []sink.Origin, events int) []sink.Origin {
	names := make([]sink.Origin, 0, events)
	for _, origin := range origins {
		for i := range uint64(origin.Events) {
			name := sink.Origin{Epoch: origin.Epoch, First: origin.First + i}
			if origin.Epoch == 0 {
				name = sink.Origin{}
			}
			names = append(names, name)
		}
	}
	return append(names, make([]sink.Origin, events-len(names))...)
}

func TestEventsKeepTheirNamesHoweverABatchIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		origins, lowestEpoch := 1+random.IntN(8), uint64(0)
		if round == 0 {
			origins, lowestEpoch = 3*MaxOrigins, 1
		}
		b := &sink.Batch{}
		for range origins {
			origin := sink.Origin{Epoch: lowestEpoch + random.Uint64N(3), First: random.Uint64N(1000), Events: 1 + random.IntN(5)}
			b.Origins = append(b.Origins, origin)
			b.Events = append(b.Events, make([]event.Event, origin.Events)...)
		}

		var got []sink.Origin
		for len(got) < len(b.Events) {
			to := len(b.Events)
			if round > 0 {
				to -= random.IntN(to - len(got))
			}
			request := requestOf(b, len(got), to, nil)
			names := namesOf(request.Origins, len(request.Events))
			isPartlyNamed := len(request.Origins) > 0 && slices.Contains(names, sink.Origin{})
			if len(names) == 0 || len(got)+len(names) > to || len(request.Origins) > MaxOrigins || isPartlyNamed {
				t.Fatalf("events %d to %d of %v gave %d with %v", len(got), to, b.Origins, len(names), request.Origins)
			}
			got = append(got, names...)
		}
		if want := namesOf(b.Origins, len(b.Events)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
