package tlsserver

import (
	"crypto/tls"
	"errors"
	"net"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

type server struct {
	config Config
	tls    *tls.Config
	// ticketless writes nothing after the handshake. A sender that only writes never
	// reads a session ticket, so its close resets the connection, and its system drops
	// all that it has not yet sent.
	ticketless *tls.Config
}

// New returns TLS for a source.
func New(config Config) secure.Server { return &server{config: config} }

func (s *server) Load(properties component.Properties) (err error) {
	c := s.config
	keys := tlsconfig.Store{Path: c.Keystore, Type: c.KeystoreType, Password: c.KeystorePassword}.OrGlobalKeys(properties)
	if keys.Path == "" {
		return errors.New("TLS needs a key store: set keystore, -Djavax.net.ssl.keyStore or FLUME_SSL_KEYSTORE_PATH")
	}
	s.tls, err = tlsconfig.NewServer(tlsconfig.ServerSettings{
		Keys:           keys,
		Policy:         tlsconfig.Policy(c.Policy).OrGlobal(properties),
		NeedClientAuth: c.NeedClientAuth,
		WantClientAuth: c.WantClientAuth,
		Trust:          tlsconfig.Store{}.OrGlobalTrust(properties),
	})
	if err != nil {
		return err
	}
	s.ticketless = s.tls.Clone()
	s.ticketless.SessionTicketsDisabled = true
	return nil
}

func (s *server) Listener(inner net.Listener) net.Listener { return tls.NewListener(inner, s.tls) }

func (s *server) Conn(inner net.Conn) net.Conn { return tls.Server(inner, s.ticketless) }
