package keystore

import (
	"crypto/x509"
	"errors"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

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
		if err = pkcs12Error(err, password); errors.Is(err, errNoKey) {
			err = trustErr
		}
		return nil, err
	}

	// A key store serves as a trust store. Java writes the key's chain, of which
	// it trusts only the first, and then the trusted entries. The library hides
	// where one ends, but ToPEM fails on the mark of a trusted entry.
	trusted = append(trusted, last)
	_, err = pkcs12.ToPEM(data, password) //nolint:staticcheck // Its faulty output is not used.
	if marked := err != nil && strings.Contains(err.Error(), oidTrusted); !marked {
		return trusted, nil
	}
	for len(rest) > 1 && issued(rest[0], last) {
		last, rest = rest[0], rest[1:]
	}
	return append(trusted, rest...), nil
}

// oidTrusted is the attribute with which Java marks a trusted entry.
const oidTrusted = "2.16.840.1.113894.746875.1.1"

// pkcs12Error gives the library's errors the words of the other formats.
func pkcs12Error(err error, password string) error {
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword) && password == "":
		return errors.New("it needs a password")
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return jks.ErrPassword
	case errors.Is(err, pkcs12.ErrDecryption):
		return jks.ErrKeyPassword
	case strings.Contains(err.Error(), "private key missing"):
		return errNoKey
	case strings.Contains(err.Error(), "exactly one key bag"):
		return errSeveralKeys
	}
	return err
}
