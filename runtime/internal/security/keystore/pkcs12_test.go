package keystore

import (
	"os"
	"path/filepath"
	"testing"

	"software.sslmate.com/src/go-pkcs12"
)

func TestLibraryErrorsHaveTheExpectedText(t *testing.T) {
	const password = "store-password"
	decodeChain := func(data []byte) error {
		_, _, _, err := pkcs12.DecodeChain(data, password)
		return err
	}
	toPEM := func(data []byte) error {
		_, err := pkcs12.ToPEM(data, password) //nolint:staticcheck // pkcs12Trusted relies on its error.
		return err
	}
	for _, c := range []struct {
		file string
		call func(data []byte) error
		want string // or empty, for none of the texts
	}{
		{"trust.p12", decodeChain, textNoKey},
		{"two.p12", decodeChain, textSeveralKeys},
		{"mixed.p12", toPEM, textTrustedEntry},
		{"chain.p12", toPEM, ""},
	} {
		data, err := os.ReadFile(filepath.Join("../../../../test/fixtures/keystore", c.file))
		if err != nil {
			t.Fatal(err)
		}
		err = c.call(data)
		for _, text := range []string{textNoKey, textSeveralKeys, textTrustedEntry} {
			if got, want := says(err, text), text == c.want; got != want {
				t.Errorf("%s: the error %q has %q: %v, want %v", c.file, err, text, got, want)
			}
		}
	}
}
