package packed

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func TestTextReadsAsTheFileWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	plain := make([]byte, 100_000)
	for i := range plain {
		plain[i] = byte('a' + random.IntN(4))
	}
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(plain)
	_ = w.Close()

	for _, length := range []int{file.Len(), file.Len() / 2} {
		part := bytes.NewReader(file.Bytes()[:length])
		size, err := Measure(t.Context(), part)
		if isWhole := length == file.Len(); isWhole != (err == nil) || isWhole != (size == int64(len(plain))) {
			t.Fatalf("%d bytes measure %d, %v", length, size, err)
		}
		text, model := NewText(part), bytes.NewReader(plain[:size])
		for range 200 {
			offset, n := random.Int64N(size+100), 1+random.IntN(1<<random.IntN(16))
			got, want := make([]byte, n), make([]byte, n)
			gotN, gotErr := text.ReadAt(got, offset)
			wantN, wantErr := model.ReadAt(want, offset)
			if gotN != wantN || !bytes.Equal(got, want) || errors.Is(gotErr, io.EOF) != errors.Is(wantErr, io.EOF) {
				t.Fatalf("%d at %d: got %d, %v; want %d, %v", n, offset, gotN, gotErr, wantN, wantErr)
			}
		}
	}
}
