// Package https is TLS for the http sink.
package https

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/tlsconfig"
	"github.com/flumec/flumec/runtime/secure"
)

// Config describes TLS for an https URL. As in Flume, only the javax.net.ssl
// settings apply, and the server's certificate must name the host.
//
//flumec:component url-scheme https
type Config struct{}

type client struct{ *tlsconfig.Client }

// New returns TLS for an http sink.
func New(Config) secure.Client { return &client{} }

func (c *client) Load(properties component.Properties) (err error) {
	c.Client, err = tlsconfig.NewClient(tlsconfig.ClientSettings{
		Trust:  tlsconfig.Store{}.OrGlobalTrust(properties),
		Keys:   tlsconfig.Store{}.OrGlobalKeys(properties),
		Policy: tlsconfig.Policy{}.OrGlobal(properties),
	})
	return err
}
