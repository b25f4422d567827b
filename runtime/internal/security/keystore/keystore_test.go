package keystore_test

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/internal/security/keystore"
	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

const store, key = "store-password", "key-password"

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../../test/fixtures/keystore", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// outcome lists the certificates' names, or gives the error.
func outcome(certificates []*x509.Certificate, err error) string {
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, c := range certificates {
		names = append(names, c.Subject.CommonName)
	}
	return strings.Join(names, " ")
}

const (
	wrongStore = "the password is wrong, or the file is damaged"
	wrongKey   = "the key's password is wrong"
	several    = "it holds several private keys, and must hold one"
)

func TestIdentity(t *testing.T) {
	for _, c := range []struct{ file, password, keyPassword, want string }{
		{"one.jks", "pässwörd", key, "one"},
		{"one.jceks", store, key, "one"},
		{"chain.p12", store, "", "one ca"},
		{"mixed.p12", store, "", "one ca"},
		{"encrypted.pem", key, "", "one ca"},
		{"pkcs1.pem", "", "", "one"},
		{"one.jks", "guess", key, wrongStore},
		{"chain.p12", "guess", "", wrongStore},
		{"chain.p12", "", "", "it needs a password"},
		{"one.jks", "pässwörd", "", `key "one": ` + wrongKey},
		{"one.jceks", store, "", `key "one": ` + wrongKey},
		{"encrypted.pem", "guess", "", wrongKey},
		{"two.jks", store, "", several + `: ["two" "one"]`},
		{"two.p12", store, "", several},
		{"trust.p12", store, "", "it holds no private key"},
		{"secrets.jceks", store, "", "it holds no private key"},
		{"key-password.txt", store, "", "it is not a JKS, JCEKS, PKCS12 or PEM file"},
	} {
		id, err := keystore.ParseIdentity(fixture(t, c.file), c.password, c.keyPassword)
		if got := outcome(id.Chain, err); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTrusted(t *testing.T) {
	for _, c := range []struct{ file, password, want string }{
		{"trust.p12", store, "ca"},
		{"chain.p12", store, "one"},
		{"mixed.p12", store, "one stranger"},
		{"two.jks", "", "two one"},
		{"encrypted.pem", "", "ca one"},
		{"two.jks", "guess", wrongStore},
		{"trust.p12", "", "it needs a password"},
		{"secrets.jceks", store, "it holds no usable certificate"},
	} {
		if got := outcome(keystore.ParseTrusted(fixture(t, c.file), c.password)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPEMAsPeopleSaveIt(t *testing.T) {
	text := fixture(t, "pkcs1.pem")
	keyOnly, _, _ := bytes.Cut(text, []byte("-----BEGIN CERT"))
	for _, c := range []struct {
		data []byte
		want string
	}{
		{append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...), "one"},
		{bytes.ReplaceAll(text, []byte("\n"), nil), "one"},
		{bytes.Repeat(text, 2), several},
		{text[:len(text)-40], "one of its PEM blocks is cut short or damaged"},
		{keyOnly, "it holds no certificate for its private key"},
	} {
		id, err := keystore.ParseIdentity(c.data, "", "")
		if got := outcome(id.Chain, err); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestSecretKeys(t *testing.T) {
	data := fixture(t, "secrets.jceks")
	s, err := jks.Parse(data, store)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := s.SecretKey("Phrase", store); string(got) != "credential" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := s.SecretKey("key-1", key); len(got) != 32 {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if _, err := s.SecretKey("key-1", store); outcome(nil, err) != `key "key-1": `+wrongKey {
		t.Errorf("got %v", err)
	}
	for cut := range data {
		if _, err := jks.Parse(data[:cut], ""); err == nil {
			t.Fatalf("accepted the first %d bytes", cut)
		}
	}
}

func FuzzJKS(f *testing.F) {
	f.Add(fixture(f, "secrets.jceks"))
	f.Add(fixture(f, "two.jks"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := jks.Parse(data, ""); err != nil && s != nil {
			t.Error("entries came with an error")
		}
	})
}
