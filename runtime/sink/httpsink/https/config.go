// Package https is TLS for the sinks that post to a URL.
package https

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

// Config describes TLS for an https URL. As in Flume, only the javax.net.ssl
// settings apply, and the server's certificate must name the host.
//
//flumec:component url-scheme https
type Config struct{}

// Client implements httpsink.TLS.
type Client struct{ *tlsconfig.Client }

// New returns TLS for an http sink.
func New(Config) *Client { return &Client{} }

// Load implements httpsink.TLS.
func (c *Client) Load(properties component.Properties) (err error) {
	c.Client, err = tlsconfig.NewClient(tlsconfig.ClientSettings{
		Trust:  tlsconfig.Store{}.OrGlobalTrust(properties),
		Keys:   tlsconfig.Store{}.OrGlobalKeys(properties),
		Policy: tlsconfig.Policy{}.OrGlobal(properties),
	})
	return err
}
