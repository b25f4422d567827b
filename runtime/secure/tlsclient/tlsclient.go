package tlsclient

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/tlsconfig"
	"github.com/flumec/flumec/runtime/secure"
)

type client struct {
	config Config
	*tlsconfig.Client
}

// New returns TLS for a sink.
func New(config Config) secure.Client { return &client{config: config} }

func (c *client) Load(properties component.Properties) (err error) {
	trust := tlsconfig.Store{Path: c.config.Truststore, Type: c.config.TruststoreType, Password: c.config.TruststorePassword}
	check := tlsconfig.CheckChain
	if c.config.TrustAllCerts {
		check = tlsconfig.CheckNothing
	}
	c.Client, err = tlsconfig.NewClient(tlsconfig.ClientSettings{
		Trust:  trust.OrGlobalTrust(properties),
		Policy: tlsconfig.Policy(c.config.Policy).OrGlobal(properties),
		Check:  check,
	})
	return err
}
