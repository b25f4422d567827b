package otlp

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/internal/net/post"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// FuzzReply wants any bytes to give a message that is short enough for a log, and a
// server's count to be read whatever its message is.
func FuzzReply(f *testing.F) {
	f.Add([]byte("too old"), uint32(3))
	f.Add([]byte("\x0a\x05\x08\x01\x12\x01x"), uint32(0))
	f.Fuzz(func(t *testing.T, data []byte, rejected uint32) {
		if got := partialSuccessOf(post.Reply{Body: data}); utf8.RuneCountInString(got.message) > 1000 {
			t.Fatalf("the message has %d bytes", len(got.message))
		}
		if got := errorText(post.Reply{Body: data, ContentType: contentType}); len(got) > len(data) {
			t.Fatalf("%q gave %q", data, got)
		}
		partial := protobuf.Message{}.PutUint(partialSuccessRejected, uint64(rejected)).PutBytes(partialSuccessMessage, data)
		got := partialSuccessOf(post.Reply{Body: protobuf.Message{}.PutBytes(responsePartialSuccess, partial)})
		if got.rejected != int64(rejected) || !bytes.HasPrefix(data, []byte(got.message)) {
			t.Errorf("%d and %q were read as %+v", rejected, data, got)
		}
	})
}
