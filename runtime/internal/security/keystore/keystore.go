// Package keystore reads keys and certificates from JKS, JCEKS, PKCS12 and PEM
// files. It tells them apart by content, since Java does too and a file named
// .jks is often PKCS12. Its errors never show a password or a key.
package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

var (
	errNoKey       = errors.New("it holds no private key")
	errSeveralKeys = errors.New("it holds several private keys, and must hold one")
	errFormat      = errors.New("it is not a JKS, JCEKS, PKCS12 or PEM file")
)

// Identity is a private key and its certificates.
type Identity struct {
	Key   crypto.Signer
	Chain []*x509.Certificate // the key's own, then each one's issuer
}

// ParseIdentity returns the one private key of a store. The key's password is
// the store's if keyPassword is empty.
func ParseIdentity(data []byte, password, keyPassword string) (Identity, error) {
	keyPassword = cmp.Or(keyPassword, password)
	switch {
	case jks.Is(data):
		return jksIdentity(data, password, keyPassword)
	case isPKCS12(data):
		return pkcs12Identity(data, password)
	case isPEM(data):
		return pemIdentity(data, keyPassword)
	}
	return Identity{}, errFormat
}

// ParseTrusted returns the certificates that a store vouches for. As in Java,
// those are its trusted entries and the certificate of each private key. One
// that Go cannot parse vouches for nothing, and is left out.
func ParseTrusted(data []byte, password string) (trusted []*x509.Certificate, err error) {
	switch {
	case jks.Is(data):
		trusted, err = jksTrusted(data, password)
	case isPKCS12(data):
		trusted, err = pkcs12Trusted(data, password)
	case isPEM(data):
		trusted, err = pemTrusted(data)
	default:
		err = errFormat
	}
	if err == nil && len(trusted) == 0 {
		err = errors.New("it holds no usable certificate")
	}
	return trusted, err
}

func jksIdentity(data []byte, password, keyPassword string) (Identity, error) {
	store, err := jks.Parse(data, password)
	if err != nil {
		return Identity{}, err
	}
	aliases := store.Aliases(jks.PrivateKey)
	if len(aliases) == 0 {
		return Identity{}, errNoKey
	}
	if len(aliases) > 1 {
		return Identity{}, fmt.Errorf("%w: %q", errSeveralKeys, aliases)
	}
	entry, _ := store.Find(jks.PrivateKey, aliases[0])
	der, err := entry.PrivateKey(keyPassword)
	if err != nil {
		return Identity{}, fmt.Errorf("key %q: %w", entry.Alias, err)
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		return Identity{}, fmt.Errorf("key %q is not an RSA, EC or Ed25519 key: %w", entry.Alias, err)
	}
	certificates, err := x509.ParseCertificates(bytes.Join(entry.Certificates, nil))
	if err != nil {
		return Identity{}, err
	}
	return identity(key, certificates)
}

func jksTrusted(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := jks.Parse(data, password)
	var trusted []*x509.Certificate
	for _, e := range store {
		if len(e.Certificates) > 0 {
			trusted = appendUsable(trusted, e.Certificates[0])
		}
	}
	return trusted, err
}

func appendUsable(certificates []*x509.Certificate, der []byte) []*x509.Certificate {
	if c, err := x509.ParseCertificate(der); err == nil {
		return append(certificates, c)
	}
	return certificates
}

// identity picks the key's chain from certificates, which may be in any order.
func identity(key crypto.PrivateKey, certificates []*x509.Certificate) (Identity, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return Identity{}, errors.New("its private key cannot sign")
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	i := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return ok && public.Equal(c.PublicKey) })
	if i < 0 {
		return Identity{}, errors.New("it holds no certificate for its private key")
	}
	var chain []*x509.Certificate
	for i >= 0 {
		last := certificates[i]
		chain = append(chain, last)
		i = slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
			return issued(c, last) && !slices.ContainsFunc(chain, c.Equal)
		})
	}
	return Identity{signer, chain}, nil
}

// issued reports whether c names issuer as the one that signed it, and not itself.
func issued(issuer, c *x509.Certificate) bool {
	return bytes.Equal(c.RawIssuer, issuer.RawSubject) && !bytes.Equal(c.RawIssuer, c.RawSubject)
}
