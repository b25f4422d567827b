package protobuf

import (
	"bytes"
	"testing"
)

// FuzzFields has nothing be read that is not there, and both readers agree on damage.
func FuzzFields(f *testing.F) {
	f.Add([]byte(Message{}.PutUint(1, 300).PutText(2, "text").PutFixed32(3, 1).PutFixed64(4, 2)), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, number uint8) {
		s := Scan(data)
		for s.Next() {
			if !bytes.Contains(data, s.bytes) {
				t.Errorf("read %x", s.bytes)
			}
		}
		field := Field(number) + 1
		got, err := Decode(append(Message{}.PutBytes(field, data), data...), func(f Fields) []byte { return f.Bytes(field) })
		if (err == nil) != (s.Err() == nil) || err == nil && !bytes.Equal(got, data) {
			t.Errorf("got %x back, and %v where the scanner has %v", got, err, s.Err())
		}
	})
}
