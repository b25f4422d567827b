package protobuf

import (
	"errors"
	"math"
	"reflect"
	"testing"
)

func TestEachTypeComesBack(t *testing.T) {
	m := Message{}.PutUint(1, math.MaxUint64).PutBool(2, true).PutSigned(3, -33).PutFixed32(4, math.MaxUint32).PutFixed64(5, 7)
	m = m.PutBytes(6, Message{}.PutText(1, "a").PutText(1, "b")).PutUint(7, 1).PutUint(7, 0).PutText(8000, "")
	got, err := Decode(m, func(f Fields) []any {
		return []any{f.Uint(1), f.Bool(2), f.Signed(3), f.Fixed(4), f.Fixed(5), f.Message(6).Texts(1), f.Uints(7), f.Has(8000), f.Has(9), f.Text(9)}
	})
	want := []any{uint64(math.MaxUint64), true, int64(-33), int64(-1), int64(7), []string{"a", "b"}, []uint64{1, 0}, true, false, ""}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDamageIsReported(t *testing.T) {
	sound := func() Message { return Message{}.PutUint(1, 5) }
	for name, m := range map[string]Message{
		"bytes that are cut short":     sound().PutHead(9, 3),
		"a number that is cut short":   append(sound(), 9<<3, 0x80),
		"a fixed number cut short":     append(sound(), Fixed32Tag(9), 1),
		"an unknown wire type":         append(sound(), 9<<3|7),
		"zeros":                        append(sound(), 0, 0),
		"bytes in place of a number":   Message{}.PutText(1, "5"),
		"a number in place of bytes":   sound().PutUint(2, 1),
		"damage in a nested message":   sound().PutBytes(2, []byte{0xff}),
		"damage in a repeated message": sound().PutBytes(3, sound()).PutBytes(3, []byte{0xff}),
	} {
		got, err := Decode(m, func(f Fields) uint64 {
			sum := f.Uint(1) + f.Message(2).Uint(1)
			for item := range f.Messages(3) {
				sum += item.Uint(1)
			}
			return sum
		})
		if got != 0 || !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %d, %v", name, got, err)
		}
	}
}

func TestSizesAreThoseOfWhatIsPut(t *testing.T) {
	for _, v := range []uint64{0, 127, 128, 1<<14 - 1, 1 << 14, math.MaxUint64} {
		if got, want := UintSize(v), len(Message{}.PutUint(15, v)); got != want {
			t.Errorf("%d takes %d bytes, not %d", v, want, got)
		}
	}
}
