package web

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// FuzzEmptyLines wants a body to pass whole, whatever it holds and wherever a read ends,
// and nothing but line ends to be removed from any stream.
func FuzzEmptyLines(f *testing.F) {
	f.Add([]byte("\r\n\r\nGET / HTTP/1.1\r\nContent-Length: 2\r\n\r\n\r\n\n"), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, readSize uint8) {
		filter := func(stream []byte) (kept []byte) {
			var e emptyLines
			for read := range slices.Chunk(slices.Clone(stream), int(readSize)+1) {
				kept = append(kept, read[:e.remove(read)]...)
			}
			return kept
		}
		request := fmt.Appendf(nil, "POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s", len(data), data)
		got := filter(slices.Concat([]byte("\r\n"), request, []byte("\n\r\n"), request))
		if !bytes.Equal(got, slices.Concat(request, request)) {
			t.Fatalf("two of %q became %q", request, got)
		}
		noLineEnds := strings.NewReplacer("\r", "", "\n", "")
		got = filter(data)
		if noLineEnds.Replace(string(got)) != noLineEnds.Replace(string(data)) {
			t.Errorf("%q became %q", data, got)
		}
	})
}
