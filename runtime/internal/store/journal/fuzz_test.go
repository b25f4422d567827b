package journal

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// FuzzSlot gives any body a right checksum. What is read from it must survive the next checkpoint.
func FuzzSlot(f *testing.F) {
	seed := snapshot{oldest: 1, stored: 90, checkpointDir: "c", dataDirs: []string{"d"}, serial: 7, exact: []byte{0, 0}}
	slot, _ := seed.appendSlot(nil, channel.Spans{{Start: 1, End: 5}, {Start: 9, End: 20}})
	f.Add(slot[slotBodyAt:], false)
	f.Add(slot[slotBodyAt:], true)
	f.Fuzz(func(t *testing.T, body []byte, isVersion1 bool) {
		slot := record.AppendPreambleOf(nil, formatVersion)
		if isVersion1 {
			slot = record.AppendPreambleOf(nil, 1)
		}
		slot = binary.LittleEndian.AppendUint32(slot, uint32(len(body)))
		slot = binary.LittleEndian.AppendUint32(slot, record.Checksum(body))
		s, ok := parseSlot(append(slot, body...))
		if !ok {
			return
		}
		written, leftOut := s.appendSlot(nil, s.delivered)
		again, ok := parseSlot(written)
		if len(leftOut) == 0 && (!ok || fmt.Sprint(again) != fmt.Sprint(s)) {
			t.Errorf("%v came back as %v", s, again)
		}
	})
}

// FuzzExactState wants what is read to survive the next checkpoint, and no holding to be empty.
func FuzzExactState(f *testing.F) {
	seed := &Journal{}
	seed.epochs = []epoch{{first: 1, id: 2}}
	seed.notes = map[string][]byte{"k": []byte("note")}
	seed.held = holdings{}
	seed.held.add([]channel.Claim{{Stream: "s", Proof: []byte("p"), Span: channel.Span{Start: 1, End: 5}}}, 3)
	f.Add(seed.appendExact(nil, maxExactBytes))
	f.Fuzz(func(t *testing.T, data []byte) {
		state, intact := parseExact(data)
		if !intact {
			return
		}
		j := &Journal{}
		j.epochs, j.notes, j.held = state.epochs, state.notes, state.held
		j.synced = state.heldUpTo
		again, intact := parseExact(j.appendExact(nil, math.MaxInt))
		if !intact || !reflect.DeepEqual(state, again) {
			t.Errorf("%+v came back as %+v", state, again)
		}
		for stream, held := range state.held {
			if len(held.Spans) == 0 || held.Spans[0].Start >= held.Spans[0].End {
				t.Errorf("%q holds %v", stream, held.Spans)
			}
		}
	})
}
