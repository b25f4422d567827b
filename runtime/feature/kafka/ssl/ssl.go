package ssl

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

var versions = []string{"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"}

type client struct {
	config Config
	*tlsconfig.Client
}

// New returns TLS for a Kafka client.
func New(config Config) secure.Client { return &client{config: config} }

func (c *client) Load(properties component.Properties) (err error) {
	config := c.config
	trust := tlsconfig.Store{
		Path: config.Truststore, PEM: unfold(config.TrustedCertificates),
		Type: config.TruststoreType, Password: config.TruststorePassword,
	}
	keys := tlsconfig.Store{
		Path: config.Keystore, PEM: unfold(config.Key + config.Chain),
		Type: config.KeystoreType, Password: config.KeystorePassword, KeyPassword: config.KeyPassword,
	}
	settings := tlsconfig.ClientSettings{
		Trust:  trust.OrGlobalTrust(properties),
		Keys:   keys.OrGlobalKeys(properties),
		Policy: tlsconfig.Policy{IncludeProtocols: config.EnabledProtocols, IncludeCipherSuites: config.CipherSuites},
	}
	// Old files name TLSv1 here, which no broker of today accepts, so TLSv1.2 stays on offer.
	if i := slices.Index(versions, config.Protocol); i >= 0 {
		settings.Policy.ExcludeProtocols = versions[max(i, slices.Index(versions, "TLSv1.2"))+1:]
	}
	if config.AnyHost {
		settings.Check = tlsconfig.CheckChain
	}
	c.Client, err = tlsconfig.NewClient(settings)
	return err
}

// unfold restores the line ends that PEM text loses in a properties file.
func unfold(pem string) string {
	parts := strings.Split(pem, "-----")
	for i := 0; i < len(parts) && pem != ""; i += 2 {
		parts[i] = "\n" + strings.Join(strings.Fields(parts[i]), "\n") + "\n"
	}
	return strings.Join(parts, "-----")
}
