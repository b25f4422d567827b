package intake

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

func TestAClaimedLengthCostsNothing(t *testing.T) {
	in := New(intaketest.Env(), &intaketest.Output{})
	m := in.NewMessage()
	if _, err := m.Read(strings.NewReader("x"), MaxMessage+1); !errors.Is(err, ErrTooLong) || in.held.Load() != 0 {
		t.Errorf("over the limit: %v, and %d bytes held", err, in.held.Load())
	}
	if _, err := m.Read(strings.NewReader("x"), MaxMessage); !errors.Is(err, io.EOF) || in.held.Load() > firstSpace {
		t.Errorf("within the limit: %v, and %d bytes held", err, in.held.Load())
	}
}

func TestSmallRequestsPassWhileOthersHoldTheMemory(t *testing.T) {
	in := New(intaketest.Env(), &intaketest.Output{})
	in.held.Store(maxHeld)
	for size, want := range map[int]error{smallMessage: nil, smallMessage + 1: ErrBusy} {
		m := in.NewMessage()
		if _, err := m.Read(strings.NewReader(strings.Repeat("x", size)), int64(size)); !errors.Is(err, want) {
			t.Errorf("%d bytes: %v, want %v", size, err, want)
		}
		if m.Release(); in.held.Load() != maxHeld {
			t.Errorf("%d bytes: %d are still held", size, in.held.Load()-maxHeld)
		}
	}
}

func TestEarlierBytesSurviveGrowth(t *testing.T) {
	text := "head" + strings.Repeat("0123456789", 5000)
	m, r := New(intaketest.Env(), &intaketest.Output{}).NewMessage(), iotest.DataErrReader(iotest.HalfReader(strings.NewReader(text)))
	head, _ := m.Read(r, 4)
	if err := m.ReadAll(r, len(text)); err != nil {
		t.Fatal(err)
	}
	if all, _ := m.Finish(); string(head) != "head" || string(all) != text {
		t.Errorf("read %q, and %d bytes in all", head, len(all))
	}
}

func TestTallyLimits(t *testing.T) {
	for headers, most := range map[int]int{0: MaxEvents, MaxEventHeaders: MaxHeaders / MaxEventHeaders, MaxEventHeaders + 1: 0} {
		var tally Tally
		taken := 0
		for tally.Count(headers) == nil {
			taken++
		}
		if taken != most {
			t.Errorf("took %d events of %d headers, want %d", taken, headers, most)
		}
	}
}
