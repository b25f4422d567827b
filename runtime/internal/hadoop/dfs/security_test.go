package dfs

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/internal/hadoop/dfs/dfstest"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

func TestLocalNames(t *testing.T) {
	const rules = `RULE:[2:$1@$0](flume@HADOOP)s/.*/ingest/
		RULE:[1:$1@$0](.*@CORP)s/@.*///L  RULE:[1:$1](svc-.*)s/-(.)/_$1x/g
		DEFAULT RULE:[1:$1]s/^/guest-/`
	for principal, want := range map[string]string{
		"flume/host@HADOOP": "ingest", "Alice@CORP": "alice", "svc-a-b@HADOOP": "svc_ax_bx",
		"bob@HADOOP": "bob", "bob@OTHER": "guest-bob", "bob/host@OTHER": "bob", "svc-plain": "svc-plain",
	} {
		if got, err := localName(rules, principal, "HADOOP"); got != want {
			t.Errorf("%s is %q, want %q: %v", principal, got, want, err)
		}
	}
	if _, err := localName("RULE:[1:$1](a) nonsense", "b@R", "R"); err == nil {
		t.Error("a broken rule is passed over")
	}
}

func TestNamenodePrincipals(t *testing.T) {
	for pattern, want := range map[string]bool{
		"": true, "*": true, "nn/*@R": true, "{hdfs,nn}/*.example@R": true, "{hdfs/*@R,nn/*@R}": true,
		"hdfs/*@R": false, "{hdfs,router}/*": false,
	} {
		if got := fitsPattern(pattern, "nn", "a.example"); got != want {
			t.Errorf("%q gives %v", pattern, got)
		}
	}
}

func TestKerberosFallsBackOnlyIfAllowed(t *testing.T) {
	for _, allowed := range []string{"true", "false"} {
		cluster := dfstest.New(t, 1)
		c := connect(t, cluster.Namenode(nil), "ipc.client.fallback-to-simple-auth-allowed="+allowed, "dfs.data.transfer.protection=privacy")
		c.user = &User{name: "flume@R", login: new(kerberos.Login)}
		if allowed == "false" {
			if _, err := c.Create(t.Context(), "/f"); err == nil || !strings.Contains(err.Error(), "fallback-to-simple") {
				t.Errorf("the error is %v", err)
			}
			continue
		}
		put(t, c, "/f", "event")
		if cluster.User() != "flume@R" {
			t.Errorf("the user is %q", cluster.User())
		}
	}
}

func TestNoCipherIsWeakerThanAskedFor(t *testing.T) {
	for choice, want := range map[[2]string]string{
		{"3des,rc4,des", ""}: "3des", {"3des,rc4,des", "rc4"}: "rc4", {"rc4,des", ""}: "rc4",
		{"rc4,des", "3des"}: "", {"des,rc4-40", ""}: "",
	} {
		if got, _ := chooseCipher(choice[0], choice[1]); got != want {
			t.Errorf("%q gives %q", choice, got)
		}
	}
}

func TestWrappedMessagesComeBackOnlyUnchanged(t *testing.T) {
	for _, name := range []string{tripleDES, arcFour} {
		client, server := &digest{}, &digest{}
		client.out, server.in = newDirection("session", "client-to-server", name, true), newDirection("session", "client-to-server", name, false)
		for size := range 20 {
			want := bytes.Repeat([]byte{'x'}, size)
			if got, err := server.unwrap(client.wrap(nil, want)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s, %d bytes: got %q, %v", name, size, got, err)
			}
		}
		token := client.wrap(nil, []byte("event"))
		token[0]++
		if _, err := server.unwrap(token); err == nil {
			t.Errorf("%s: a changed message passes", name)
		}
	}
}

// serveLogin is a datanode that knows a password, and has an AES key of some bits or none.
func serveLogin(socket net.Conn, password string, aesBits int) {
	defer socket.Close() //nolint:errcheck // It is a pipe.
	in := newInput(socket)
	receive := func() string {
		encoded, _ := readDelimited(in, nil)
		step, _ := protobuf.Decode(encoded, decodeLoginStep)
		return step.payload
	}
	_, _ = in.Discard(len(loginMagic))
	receive()
	_, _ = socket.Write(protobuf.Delimit(nil, encodeLoginStep(`realm="0",nonce="n",qop="auth-conf",cipher="3des,rc4"`)))

	clientNonce := parseDirectives(receive())["cnonce"]
	key := hashParts(hashParts("user", "0", password), "n", clientNonce)
	target := hashParts("", digestURI, strings.Repeat("0", 32))
	step := encodeLoginStep("rspauth=" + toHex(hashParts(toHex(key), "n", nonceCount, clientNonce, "auth-conf", toHex(target))))
	if aesBits > 0 {
		session := digest{out: newDirection(key, "server-to-client", tripleDES, true)}
		aesKey, iv := make([]byte, aesBits/8), make([]byte, aes.BlockSize)
		option := message{}.PutBytes(optionInKeyField, session.wrap(nil, aesKey)).PutBytes(optionInIVField, iv)
		option = option.PutBytes(optionOutKeyField, session.wrap(nil, aesKey)).PutBytes(optionOutIVField, iv)
		step = step.PutBytes(stepCipherOptionField, option)
	}
	_, _ = socket.Write(protobuf.Delimit(nil, step))
}

func TestALoginIsHeldToTheSitesSettings(t *testing.T) {
	for _, c := range []struct {
		password       string
		offered, asked int
		refusal        string
	}{
		{password: "secret"},
		{password: "secret", offered: 128},
		{password: "secret", offered: 256, asked: 256},
		{password: "secret", offered: 128, asked: 256, refusal: "has 128 bits"},
		{password: "secret", asked: 128, refusal: "does not offer AES"},
		{password: "another", offered: 128, refusal: "could not prove"},
	} {
		socket, other := net.Pipe()
		go serveLogin(other, c.password, c.offered)
		conn := &datanodeConn{socket: socket, in: newInput(socket)}
		err := conn.logIn(credentials{user: "user", password: "secret", protections: []kerberos.Protection{kerberos.Privacy}, aesBits: int64(c.asked)})
		conn.close()
		switch {
		case (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal):
			t.Errorf("%+v: %v", c, err)
		case err == nil && bytes.Contains(conn.protect(nil, []byte("an event")), []byte("event")):
			t.Errorf("%+v: events go in clear", c)
		}
	}
}

func TestAnEncryptedFileGoesOnAtItsOffset(t *testing.T) {
	key, iv := bytes.Repeat([]byte{0xfb}, 16), bytes.Repeat([]byte{0xff}, aes.BlockSize)
	kms := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/kms/v1/keyversion/zone@0/_eek" || r.FormValue("user.name") != "flume" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"material":%q}`, base64.StdEncoding.EncodeToString(key))
	}))
	defer kms.Close()
	c := connect(t, dfstest.New(t, 1).Namenode(nil), "hadoop.security.key.provider.path=kms://http@"+kms.Listener.Addr().String()+"/kms")

	block, err := aes.NewCipher(key)
	must(t, err)
	want := appendXOR(nil, make([]byte, 5000), cipher.NewCTR(block, iv))
	for _, offset := range []int64{0, 1, 16, 4099} {
		stream, err := c.fileKeyStream(t.Context(), &fileEncryption{suite: aesCTR, iv: iv, keyVersion: "zone@0"}, offset)
		must(t, err)
		if got := appendXOR(nil, make([]byte, 5000-offset), stream); !bytes.Equal(got, want[offset:]) {
			t.Errorf("the key stream from %d is wrong", offset)
		}
	}
	if _, err := c.fileKeyStream(t.Context(), &fileEncryption{suite: aesCTR, iv: iv, keyVersion: "other@0"}, 0); !errors.Is(err, ErrKeyServer) {
		t.Errorf("a missing key gives %v", err)
	}
}
