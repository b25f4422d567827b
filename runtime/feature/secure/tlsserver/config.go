// Package tlsserver is TLS for sources.
package tlsserver

import "github.com/flumec/flumec/runtime/feature/secure"

// Config describes TLS for a source, which ssl = true turns on.
//
//flumec:component tls-server true
//flumec:refuse SslContextFactory.* -- of Jetty's TLS settings, only needClientAuth and wantClientAuth are supported
type Config struct {
	// The file with the server's key and certificates. Without it: javax.net.ssl.keyStore.
	Keystore string `key:"keystore"`
	// The password of that file and of its key. Without it: javax.net.ssl.keyStorePassword.
	KeystorePassword string `key:"keystore-password keystorePassword" flags:"secret"`
	// The file's format. Its content decides, so any of these will do.
	KeystoreType string `key:"keystore-type" oneof:"JKS JCEKS PKCS12 PEM"`

	Policy secure.Policy

	// Refuse a client that has no certificate which javax.net.ssl.trustStore vouches for.
	NeedClientAuth bool `key:"SslContextFactory.needClientAuth SslContextFactory.NeedClientAuth" default:"false"`
	// Check the certificate of a client that has one.
	WantClientAuth bool `key:"SslContextFactory.wantClientAuth SslContextFactory.WantClientAuth" default:"false"`
}
