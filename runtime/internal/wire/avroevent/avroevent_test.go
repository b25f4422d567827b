package avroevent

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
)

func TestEncoding(t *testing.T) {
	for encoded, e := range map[string]event.Event{
		"\x00\x00":                            {},
		"\x00\x04hi":                          agenttest.Event("hi"),
		"\x04\x02a\x021\x04bb\x00\x00\x06abc": agenttest.Event("abc", "a", "1", "bb", ""),
	} {
		if got := string(Append(nil, &e)); got != encoded {
			t.Errorf("%v is encoded as %q, want %q", e, got, encoded)
		}
		got, rest, err := new(Decoder).Decode([]byte(encoded + "more"))
		if err != nil || got.String() != e.String() || string(rest) != "more" {
			t.Errorf("%q is decoded as %v, %q, %v", encoded, got, rest, err)
		}
		for n := range len(encoded) {
			if _, _, err := new(Decoder).Decode([]byte(encoded[:n])); !errors.Is(err, ErrMalformed) {
				t.Errorf("%q: got %v, want ErrMalformed", encoded[:n], err)
			}
		}
	}
}

func TestBlocksAndRepeatedNames(t *testing.T) {
	e, _, err := new(Decoder).Decode([]byte("\x01\x08\x02a\x021" + "\x04\x02b\x022\x02a\x023" + "\x00\x02x"))
	if want := "{a=3, b=2} x"; err != nil || e.String() != want {
		t.Errorf("got %v, %v, want %s", e, err, want)
	}
}

func TestTooManyHeaders(t *testing.T) {
	p := append(binary.AppendVarint(nil, MaxHeaders+1), make([]byte, 3*MaxHeaders)...)
	if _, _, err := new(Decoder).Decode(p); !errors.Is(err, ErrTooManyHeaders) {
		t.Errorf("got %v", err)
	}
}

func TestAddSharesHeadersAndDoesNotAllocate(t *testing.T) {
	events := []event.Event{agenttest.Event("1", "h", "x"), agenttest.Event("2", "h", "x"), agenttest.Event("3", "h", "y")}
	var encoded []byte
	for i := range events {
		encoded = Append(encoded, &events[i])
	}
	var d Decoder
	b := event.Of()
	decode := func() {
		b.Events = b.Events[:0]
		for p, err := encoded, error(nil); len(p) > 0; {
			if p, err = d.Add(b, p); err != nil {
				t.Fatal(err)
			}
		}
	}
	if n := testing.AllocsPerRun(1000, decode); n > 0 {
		t.Errorf("%v allocations", n)
	}
	for i, e := range b.Events {
		if e.String() != events[i].String() {
			t.Errorf("event %d is %v, want %v", i, e, events[i])
		}
	}
	if !event.SameHeaders(b.Events[0].Headers, b.Events[1].Headers) {
		t.Error("equal headers are not shared")
	}
}
