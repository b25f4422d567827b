package dfs

import (
	"bytes"
	"strings"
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

// FuzzLocalName wants any rules to give a name or an error that names their key, and the
// first rule that fits to decide whatever follows it.
func FuzzLocalName(f *testing.F) {
	f.Add("RULE:[2:$1@$0](.*@X)s/@(.*)/$1/g/L\nDEFAULT", "flume/host@X")
	f.Fuzz(func(t *testing.T, rules, principal string) {
		_, err := localName(rules, principal, "X")
		if err != nil && !strings.HasPrefix(err.Error(), "hadoop.security.auth_to_local") {
			t.Fatal(err)
		}
		name, err := localName("RULE:[2:$2-$1] "+rules, "flume/host@X", "X")
		if name != "host-flume" || err != nil {
			t.Errorf("got %q, %v", name, err)
		}
	})
}
