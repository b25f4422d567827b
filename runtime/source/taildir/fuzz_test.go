package taildir

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/source"
)

func FuzzPositionFile(f *testing.F) {
	f.Add([]byte(`[{"inode":1,"pos":20,"file":"/a"},{"inode":2,"pos":-1}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		places, _ := parsePlaces(data) // What precedes damage is used too.
		for _, p := range places {
			if p.Pos < 0 || p.File == "" {
				t.Errorf("got %+v", p)
			}
		}
	})
}

// FuzzMarkedText wants any bytes after a byte order mark to give UTF-8 from which their
// size can be told, since positions in the file are counted so.
func FuzzMarkedText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\x3d\xd8\x00\xde\n\x00\x3d\xd8"))
	f.Add([]byte("\x00\x00\xfe\xff\x00\x01\xf6\x00\xff\xff\xff\xff\x00"))
	f.Fuzz(func(t *testing.T, file []byte) {
		e := encodingOf(file)
		if e.width == 0 {
			return
		}
		src := file[e.mark:]
		text := e.appendUTF8(nil, src, true)
		if !utf8.Valid(text) || e.sizeOf(text) != len(src)/e.width*e.width {
			t.Fatalf("%d bytes gave %q, which stands for %d", len(src), text, e.sizeOf(text))
		}
		first := e.appendUTF8(nil, src[:len(src)/2], false)
		inHalves := e.appendUTF8(first, src[e.sizeOf(first):], true)
		if !bytes.Equal(inHalves, text) {
			t.Errorf("at once %q, and in halves %q", text, inHalves)
		}
	})
}

// FuzzProof wants the proof of a claim to be written back as it was read.
func FuzzProof(f *testing.F) {
	f.Add((&inherited{inode: 7, generation: 1, since: 99, alias: alias{path: "/a", target: "/b"}}).encodeProof())
	f.Fuzz(func(t *testing.T, proof []byte) {
		in := parseClaim(source.Claim{Stream: "z", Proof: proof})
		if in == nil {
			return
		}
		again := parseClaim(source.Claim{Stream: "z", Proof: in.encodeProof()})
		if again == nil || *again != *in {
			t.Errorf("%+v came back as %+v", in, again)
		}
	})
}
