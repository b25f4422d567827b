package packed

import (
	"bytes"
	"compress/gzip"
	"errors"
	"slices"
	"testing"
)

// FuzzText reads a gzip file that may be cut short, at offsets in any order. Each read must
// give the bytes of the text, as far as Measure says that there are any.
func FuzzText(f *testing.F) {
	f.Add([]byte("one\ntwo\n"), uint8(0), []byte{0, 9, 200, 3, 7, 255})
	f.Add([]byte("abc"), uint8(12), []byte{255, 255, 0, 1})
	f.Fuzz(func(t *testing.T, piece []byte, cut uint8, reads []byte) {
		// Two members, each longer than the margin.
		member := bytes.Repeat(piece, 2*margin/(len(piece)+1)+1)
		var buffer bytes.Buffer
		w, _ := gzip.NewWriterLevel(&buffer, gzip.HuffmanOnly) // The level is valid.
		_, err := w.Write(member)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		packed := bytes.Repeat(buffer.Bytes(), 2)
		file := bytes.NewReader(packed[:max(len(packed)-int(cut), 0)])
		want := bytes.Repeat(member, 2)

		size, err := Measure(t.Context(), file)
		if cut == 0 && (err != nil || size != int64(len(want))) {
			t.Fatalf("measured %d of %d bytes, %v", size, len(want), err)
		}
		want = want[:size]
		text := NewText(file)
		for read := range slices.Chunk(reads, 2) {
			offset := int(read[0]) * 80
			p := make([]byte, 1+int(read[len(read)-1])*30)
			n, err := text.ReadAt(p, int64(offset))
			there := want[min(offset, len(want)):min(offset+len(p), len(want))]
			if !bytes.Equal(p[:n], there) || (n < len(p)) != (err != nil) {
				t.Fatalf("%d bytes at %d: got %d, %v; want %d", len(p), offset, n, err, len(there))
			}
		}
	})
}
