package tlsconfig

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
)

// Check says how much of a server's certificate a client checks.
type Check int

// From the strictest down.
const (
	CheckHost    Check = iota // the chain and the host's name, as HTTPS and Kafka do
	CheckChain                // the chain alone, as Flume's avro and thrift sinks do
	CheckNothing              // trust-all-certs
)

// ClientSettings describes the connecting end of a connection.
type ClientSettings struct {
	Trust  Store // the system's authorities if it names none
	Keys   Store // for a server that asks; may name none
	Policy Policy
	Check  Check
}

// Client secures connections to any host. It is safe for concurrent use.
type Client struct {
	base  *tls.Config
	trust *loaded[anchors]
	check Check
}

// NewClient reads the stores and checks the settings.
func NewClient(s ClientSettings) (*Client, error) {
	if s.Check == CheckNothing {
		s.Trust = Store{}
	}
	trust, err := s.Trust.trust()
	if err != nil {
		return nil, err
	}
	base, err := s.Policy.config(func(tls.ConnectionState) error { return nil })
	if err != nil {
		return nil, err
	}
	if s.Keys.named() {
		keys, err := s.Keys.keys()
		if err != nil {
			return nil, err
		}
		base.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			if c := keys.get(); request.SupportsCertificate(c) == nil {
				return c, nil
			}
			return &tls.Certificate{}, nil // None: the server may do without.
		}
	}
	return &Client{base, trust, s.Check}, nil
}

// For returns the configuration for one host, given without a port.
func (c *Client) For(host string) *tls.Config {
	config := c.base.Clone()
	config.ServerName = host
	config.InsecureSkipVerify = true // Java's rules take the place of Go's, below.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := c.base.VerifyConnection(state); err != nil || c.check == CheckNothing {
			return err
		}
		if err := c.trust.get().verify(state.PeerCertificates, x509.ExtKeyUsageServerAuth); err != nil || c.check == CheckChain {
			return err
		}
		return verifyHost(state.PeerCertificates[0], host)
	}
	return config
}

// Handshake secures a connection to host. It gives up when ctx ends, and closes
// inner if it fails.
func (c *Client) Handshake(ctx context.Context, inner net.Conn, host string) (net.Conn, error) {
	conn := tls.Client(inner, c.For(host))
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = inner.Close() // The handshake's error says more.
		return nil, fmt.Errorf("TLS handshake with %s: %w", host, err)
	}
	return conn, nil
}
