package protobuf

import (
	"bytes"
	"testing"
)

// FuzzFields has a field survive whatever follows it, and nothing be read that is not there.
func FuzzFields(f *testing.F) {
	f.Add([]byte(Message{}.PutUint(1, 300).PutText(2, "text").PutFixed32(3, 1).PutFixed64(4, 2)), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, field uint8) {
		for _, value := range Message(data).All(int(field)) {
			if !bytes.Contains(data, value) {
				t.Errorf("read %x", value)
			}
		}
		if got := append(Message{}.PutBytes(int(field), data), data...).Bytes(int(field)); !bytes.Equal(got, data) {
			t.Errorf("got %x back", got)
		}
	})
}
