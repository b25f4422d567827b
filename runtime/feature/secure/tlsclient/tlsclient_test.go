//go:build linux

package tlsclient

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/flumec/flumec/internal/certs"
)

// A process reads the system's authorities once, so no other test here may use them.
func TestWithNoTrustStoreTheHostIsChecked(t *testing.T) {
	set := certs.New(t)
	t.Setenv("SSL_CERT_FILE", set.Trust.PEM)
	leaf, err := x509.ParseCertificate(set.Server.TLS.Certificate[0])
	if err != nil {
		t.Fatal(err)
	}
	state := tls.ConnectionState{Version: tls.VersionTLS13, CipherSuite: tls.TLS_AES_128_GCM_SHA256, PeerCertificates: []*x509.Certificate{leaf}}
	for _, c := range []struct {
		truststore, host string
		accepted         bool
	}{{"", "localhost", true}, {"", "elsewhere", false}, {set.Trust.JKS, "elsewhere", true}} {
		secured := &client{config: Config{Truststore: c.truststore}}
		if err := secured.Load(nil); err != nil {
			t.Fatal(err)
		}
		if err := secured.For(c.host).VerifyConnection(state); (err == nil) != c.accepted {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
