package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
)

// ServerSettings describes the accepting end of a connection.
type ServerSettings struct {
	Keys   Store
	Policy Policy

	// A client's certificate is checked against Trust if it is needed, or if it
	// is wanted and the client has one.
	NeedClientAuth, WantClientAuth bool
	Trust                          Store
}

// NewServer reads the stores, and returns the configuration of a server.
func NewServer(s ServerSettings) (*tls.Config, error) {
	keys, err := s.Keys.keys()
	if err != nil {
		return nil, err
	}
	auth := tls.NoClientCert
	switch {
	case s.NeedClientAuth:
		auth = tls.RequireAnyClientCert
	case s.WantClientAuth:
		auth = tls.RequestClientCert
	default:
		s.Trust = Store{}
	}
	trust, err := s.Trust.trust()
	if err != nil {
		return nil, err
	}
	config, err := s.Policy.config(func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 && !s.NeedClientAuth {
			return nil
		}
		return trust.get().verify(state.PeerCertificates, x509.ExtKeyUsageClientAuth)
	})
	if err != nil {
		return nil, err
	}
	config.ClientAuth = auth
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return keys.get(), nil }
	return config, nil
}
