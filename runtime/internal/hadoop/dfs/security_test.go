package dfs

import (
	"bytes"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/internal/hadoop/dfs/dfstest"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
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
	who, option := credentials{aesBits: 256}, message{}.PutUint(1, aesCTR)
	if who.checkAES(nil, 0) == nil || who.checkAES(option, 128) == nil || who.checkAES(option, 256) != nil {
		t.Error("AES is not held to the site's settings")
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
