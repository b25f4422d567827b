package records

import "testing"

func FuzzRead(f *testing.F) {
	for _, codec := range Codecs {
		b, _ := sample(4)
		f.Add(pack(f, b, codec, 0))
	}
	var r Reader // With no checksums, damage reaches the records.
	f.Fuzz(func(t *testing.T, data []byte) {
		from := int64(0)
		_, _ = r.Read(data, 0, []Aborted{{Producer: 1}}, func(record *Record) {
			if record.Header("h"); record.Offset < from {
				t.Errorf("offset %d comes after %d", record.Offset, from-1)
			}
			from = record.Offset + 1
		})
	})
}
