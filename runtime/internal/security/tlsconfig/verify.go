package tlsconfig

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
)

// anchors is the content of a trust store. The zero value is the system's.
type anchors struct {
	certificates []*x509.Certificate
	pool         *x509.CertPool
}

// verify checks a peer's chain. As in Java, a certificate that is itself in the
// store is trusted whatever its dates: keytool's own last for 90 days.
func (a anchors) verify(chain []*x509.Certificate, usage x509.ExtKeyUsage) error {
	if len(chain) == 0 {
		return errors.New("the peer sent no certificate")
	}
	if slices.ContainsFunc(a.certificates, chain[0].Equal) {
		return nil
	}
	options := x509.VerifyOptions{Roots: a.pool, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return fmt.Errorf("the certificate of %q is not trusted: %w", chain[0].Subject, err)
	}
	return nil
}

// verifyHost checks that c is for host. As in Java, the common name counts if
// the certificate lists no DNS name.
func verifyHost(c *x509.Certificate, host string) error {
	if len(c.DNSNames) == 0 && c.Subject.CommonName != "" && net.ParseIP(host) == nil {
		c = &x509.Certificate{DNSNames: []string{c.Subject.CommonName}}
	}
	return c.VerifyHostname(host)
}
