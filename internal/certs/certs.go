// Package certs makes throwaway certificates for tests, in each format that an
// operator may have them in.
package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// Password opens every store and key.
const Password = "throwaway"

// Files are the paths of one store in each format.
type Files struct {
	PEM, JKS, PKCS12 string
}

// Identity is a key with its certificate and the authority's.
type Identity struct {
	Files                  // key stores
	CertPEM, KeyPEM string // the two halves of PEM, as most servers want them
	TLS             tls.Certificate
}

// Set is an authority and two identities that it signed.
type Set struct {
	Trust  Files // trust stores that hold the authority
	Pool   *x509.CertPool
	Server Identity // for localhost, 127.0.0.1 and ::1
	Client Identity // for CN=client

	ca  *x509.Certificate
	key *ecdsa.PrivateKey
}

// New makes a set whose files last as long as the test.
func New(t testing.TB) *Set {
	t.Helper()
	return NewIn(t, t.TempDir())
}

// NewIn makes a set whose files are in dir.
func NewIn(t testing.TB, dir string) *Set {
	t.Helper()
	s := &Set{Pool: x509.NewCertPool()}
	s.ca, s.key = s.sign(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	s.Pool.AddCert(s.ca)

	store := keystore.New()
	check(t, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: forJKS(s.ca)}))
	p12, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{s.ca}, Password)
	check(t, err)
	s.Trust = writeAll(t, filepath.Join(dir, "trust"), certPEM(s.ca), store, p12)

	s.Server = s.issue(t, filepath.Join(dir, "server"), &x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	})
	s.Client = s.issue(t, filepath.Join(dir, "client"), &x509.Certificate{Subject: pkix.Name{CommonName: "client"}})
	return s
}

// Issue makes another identity. Unless template has dates, it is valid now.
func (s *Set) Issue(t testing.TB, template *x509.Certificate) Identity {
	t.Helper()
	return s.issue(t, filepath.Join(t.TempDir(), "identity"), template)
}

func (s *Set) issue(t testing.TB, base string, template *x509.Certificate) Identity {
	cert, key := s.sign(t, template)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	store := keystore.New()
	entry := keystore.PrivateKeyEntry{PrivateKey: der, CertificateChain: []keystore.Certificate{forJKS(cert), forJKS(s.ca)}}
	check(t, store.SetPrivateKeyEntry("key", entry, []byte(Password)))
	p12, err := pkcs12.Modern2023.Encode(key, cert, []*x509.Certificate{s.ca}, Password)
	check(t, err)
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	chainPEM := append(certPEM(cert), certPEM(s.ca)...)
	return Identity{
		CertPEM: write(t, base+".crt", chainPEM),
		KeyPEM:  write(t, base+".key", keyPEM),
		Files:   writeAll(t, base, append(keyPEM, chainPEM...), store, p12),
		TLS:     tls.Certificate{Certificate: [][]byte{cert.Raw, s.ca.Raw}, PrivateKey: key, Leaf: cert},
	}
}

// sign makes a key and its certificate, which signs itself if there is no authority yet.
func (s *Set) sign(t testing.TB, template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	if template.NotAfter.IsZero() {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	}
	issuer, signer := s.ca, s.key
	if issuer == nil {
		issuer, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), signer)
	check(t, err)
	cert, err := x509.ParseCertificate(der)
	check(t, err)
	return cert, key
}

func forJKS(c *x509.Certificate) keystore.Certificate {
	return keystore.Certificate{Type: "X.509", Content: c.Raw}
}

func certPEM(c *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})
}

func writeAll(t testing.TB, base string, text []byte, store keystore.KeyStore, p12 []byte) Files {
	var jks bytes.Buffer
	check(t, store.Store(&jks, []byte(Password)))
	return Files{write(t, base+".pem", text), write(t, base+".jks", jks.Bytes()), write(t, base+".p12", p12)}
}

func write(t testing.TB, path string, data []byte) string {
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
