package dfs

import (
	"bytes"
	"testing"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// FuzzAnswers reads what a namenode and a datanode may have sent.
func FuzzAnswers(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x08\x04\x08\x01\x10\x00\x02\x08\x01"))
	f.Add([]byte(`realm="0",nonce="n",qop="auth-conf,auth",cipher="rc4,des",charset=utf-8,algorithm=md5-sess`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readSASL(bytes.NewReader(data))
		_, _, _ = readPacket(bytes.NewReader(data))
		_, _ = protobuf.Decode(data, decodeLocatedFile)
		if d, _, err := answerDigest(string(data), credentials{user: "user", password: "secret", protections: []kerberos.Protection{kerberos.Privacy, kerberos.Integrity}}); err == nil {
			if plain, err := d.unwrap(data); err == nil {
				t.Errorf("%q passed with no signature", plain)
			}
		}
	})
}
