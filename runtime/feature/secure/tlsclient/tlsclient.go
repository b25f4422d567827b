package tlsclient

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

type client struct {
	config Config
	*tlsconfig.Client
}

// New returns TLS for a sink.
func New(config Config) secure.Client { return &client{config: config} }

func (c *client) Load(properties component.Properties) (err error) {
	trust := tlsconfig.Store{Path: c.config.Truststore, Type: c.config.TruststoreType, Password: c.config.TruststorePassword}
	trust = trust.OrGlobalTrust(properties)
	check := tlsconfig.CheckChain
	switch {
	case c.config.TrustAllCerts:
		check = tlsconfig.CheckNothing
	case trust.Path == "":
		// Anyone can get a certificate from an authority that the system trusts.
		check = tlsconfig.CheckHost
	}
	c.Client, err = tlsconfig.NewClient(tlsconfig.ClientSettings{
		Trust:  trust,
		Policy: tlsconfig.Policy(c.config.Policy).OrGlobal(properties),
		Check:  check,
	})
	return err
}
