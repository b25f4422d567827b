package keystore

import (
	"crypto/x509"
	"errors"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

// The library tells these cases apart only in the text of its errors.
// TestLibraryErrorsHaveTheExpectedText fails if another version words them otherwise.
const (
	textNoKey       = "private key missing"
	textSeveralKeys = "exactly one key bag"
	// textTrustedEntry is the OID of the attribute with which Java marks a trusted entry.
	textTrustedEntry = "2.16.840.1.113894.746875.1.1"
)

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// isPKCS12 looks for an ASN.1 sequence whose length is too long to be text.
func isPKCS12(data []byte) bool { return len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80 }

func pkcs12Identity(data []byte, password string) (Identity, error) {
	key, first, rest, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return Identity{}, pkcs12Error(err, password)
	}
	return identity(key, append([]*x509.Certificate{first}, rest...))
}

func pkcs12Trusted(data []byte, password string) ([]*x509.Certificate, error) {
	trusted, trustErr := pkcs12.DecodeTrustStore(data, password)
	if trustErr == nil {
		return trusted, nil
	}
	_, last, rest, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		if says(err, textNoKey) {
			return nil, trustErr // It was meant as a trust store.
		}
		return nil, pkcs12Error(err, password)
	}

	// A key store serves as a trust store. Java writes the key's chain, of which
	// it trusts only the first, and then the trusted entries. The library hides
	// where one ends, but ToPEM fails on the mark of a trusted entry.
	trusted = append(trusted, last)
	_, err = pkcs12.ToPEM(data, password) //nolint:staticcheck // Its faulty output is not used.
	if !says(err, textTrustedEntry) {
		return trusted, nil
	}
	for len(rest) > 1 && issued(rest[0], last) {
		last, rest = rest[0], rest[1:]
	}
	return append(trusted, rest...), nil
}

// pkcs12Error gives the library's errors the words of the other formats.
func pkcs12Error(err error, password string) error {
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword) && password == "":
		return errors.New("it needs a password")
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return jks.ErrPassword
	case errors.Is(err, pkcs12.ErrDecryption):
		return jks.ErrKeyPassword
	case says(err, textNoKey):
		return errNoKey
	case says(err, textSeveralKeys):
		return errSeveralKeys
	}
	return err
}
