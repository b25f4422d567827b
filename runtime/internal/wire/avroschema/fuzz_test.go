package avroschema

import (
	"bytes"
	"testing"
)

func FuzzCut(f *testing.F) {
	f.Add(`{"type":"record","name":"a.R","fields":[{"name":"next","type":["null","R"]},{"name":"m","type":{"type":"map","values":"null"}},`+
		`{"name":"e","type":{"type":"enum","name":"E","symbols":["A"]}},{"name":"f","type":{"type":"array","items":{"type":"fixed","name":"F","size":1}}}]}`,
		[]byte{0, 2, 2, 'k', 0, 0, 2, 'x', 0})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		s, err := Parse([]byte(text))
		if err != nil {
			return
		}
		if again, err := Parse([]byte(s.JSON)); err != nil || !bytes.Equal(again.Fingerprint(), s.Fingerprint()) {
			t.Errorf("%s is another schema: %v", s.JSON, err)
		}
		if datum, _, ok := s.Cut(data); ok {
			if _, rest, ok := s.Cut(datum); !ok || len(rest) > 0 {
				t.Errorf("%q is no datum alone", datum)
			}
		}
	})
}
