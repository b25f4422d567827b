package record

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

var sample = []event.Event{{Headers: []event.Header{{Name: "host", Value: []byte("web1")}}, Body: []byte("up")}, {}}

func FuzzDecode(f *testing.F) {
	f.Add(appendEvents(nil, sample), uint8(len(sample)))
	f.Fuzz(func(t *testing.T, payload []byte, count uint8) {
		var d Decoder
		b, again, h := event.Of(), event.Of(), Header{Count: int(count)}
		if d.Decode(b, h, payload) != nil {
			return
		}
		if err := d.Decode(again, h, appendEvents(nil, b.Events)); err != nil || len(b.Events) != h.Count || fmt.Sprint(again.Events) != fmt.Sprint(b.Events) {
			t.Errorf("%q came back as %q, %v", b.Events, again.Events, err)
		}
	})
}

// FuzzScan puts anything before a record, which must still be found unless a header claims its bytes.
func FuzzScan(f *testing.F) {
	f.Add([]byte(magic + magic[:2]))
	f.Add(Append(nil, sample, time.Time{}, nil))
	f.Fuzz(func(t *testing.T, damage []byte) {
		file := append(AppendPreamble(nil), damage...)
		at := len(file)
		file = Append(file, sample, time.Time{}, nil)
		Place(file[at:], 7, int64(at))
		var s Scanner
		s.Reset(bytes.NewReader(file), 0)
		if r, err := s.Next(int64(len(file))); err != nil || r.Seq != 7 || r.Skipped != int64(len(damage)) {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

// FuzzClaims wants only claims that hold something, and that are written back as they were read.
func FuzzClaims(f *testing.F) {
	f.Add(appendClaims(nil, []channel.Claim{{Stream: "s", Proof: []byte("p"), Span: channel.Span{Start: 1, End: 9}, Replaces: true}}))
	f.Fuzz(func(t *testing.T, payload []byte) {
		h := Header{Claimed: true}
		claims := Claims(h, payload)
		if slices.ContainsFunc(claims, func(c channel.Claim) bool { return c.Start >= c.End }) {
			t.Fatalf("one of %v is empty", claims)
		}
		again := Claims(h, appendClaims(nil, claims))
		if !reflect.DeepEqual(claims, again) {
			t.Errorf("%v came back as %v", claims, again)
		}
	})
}
