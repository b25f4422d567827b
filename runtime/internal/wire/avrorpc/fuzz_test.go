package avrorpc

import (
	"math"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/sink"
)

// FuzzOrigins wants origins that name each event of the call once, and that can be sent on as they are.
func FuzzOrigins(f *testing.F) {
	_, seed := appendMetadata(nil, nil, []sink.Origin{{Epoch: 1, First: 1 << 32, Events: 2}, {Epoch: 9, Events: 1}})
	f.Add(seed, uint16(3))
	f.Fuzz(func(t *testing.T, encoded []byte, events uint16) {
		origins, err := ParseOrigins(nil, encoded, int(events))
		if err != nil {
			return
		}
		named := 0
		for _, o := range origins {
			if o.Epoch == 0 || o.Events < 1 || o.First+uint64(o.Events) > math.MaxInt64 {
				t.Fatalf("it took %+v", o)
			}
			named += o.Events
		}
		_, value := appendMetadata(nil, nil, origins)
		again, err := ParseOrigins(nil, value, int(events))
		if named != int(events) || err != nil || !slices.Equal(origins, again) {
			t.Errorf("%v, for %d events, came back as %v, %v", origins, events, again, err)
		}
	})
}
