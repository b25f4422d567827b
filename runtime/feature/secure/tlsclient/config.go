// Package tlsclient is TLS for the avro and thrift sinks.
package tlsclient

import "github.com/flumec/flumec/runtime/feature/secure"

// Config describes TLS for a sink, which ssl = true turns on. The server's
// certificate must be trusted. If no trust store is named, it must name the host too.
//
//flumec:component tls-client true
type Config struct {
	// The file with the certificates to trust. Without it: javax.net.ssl.trustStore, else the system's.
	Truststore string `key:"truststore"`
	// The password of that file. Without it: javax.net.ssl.trustStorePassword.
	TruststorePassword string `key:"truststore-password" flags:"secret"`
	// The file's format. Its content decides, so any of these will do.
	TruststoreType string `key:"truststore-type" oneof:"JKS JCEKS PKCS12 PEM"`
	// Accept any certificate, which lets anyone pose as the server.
	TrustAllCerts bool `key:"trust-all-certs" default:"false"`

	Policy secure.Policy
}
