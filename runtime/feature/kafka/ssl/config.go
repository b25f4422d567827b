// Package ssl is TLS for the Kafka source, sink and channel.
package ssl

// Config describes TLS to Kafka's brokers. The content of a store decides its
// format, and a store that changes is read again.
//
//flumec:component kafka-tls SSL SASL_SSL
//flumec:warn ssl.provider ssl.keymanager.algorithm ssl.trustmanager.algorithm ssl.secure.random.implementation -- TLS is Go's, not a Java provider's
//flumec:refuse ssl.engine.factory.class -- a Java class cannot be loaded
type Config struct {
	// The file with the certificates to trust. Without it: javax.net.ssl.trustStore, else the system's.
	Truststore string `key:"ssl.truststore.location"`
	// The password of that file.
	TruststorePassword string `key:"ssl.truststore.password" flags:"secret"`
	// The format of that file.
	TruststoreType string `key:"ssl.truststore.type" oneof:"JKS JCEKS PKCS12 PEM"`
	// The certificates to trust, as PEM text in place of a file.
	TrustedCertificates string `key:"ssl.truststore.certificates"`
	// The file with the client's key and certificate. Without it: javax.net.ssl.keyStore.
	Keystore string `key:"ssl.keystore.location"`
	// The password of that file.
	KeystorePassword string `key:"ssl.keystore.password" flags:"secret"`
	// The format of that file.
	KeystoreType string `key:"ssl.keystore.type" oneof:"JKS JCEKS PKCS12 PEM"`
	// The client's key, as PEM text in place of a file.
	Key string `key:"ssl.keystore.key" flags:"secret"`
	// The certificates of that key, as PEM text.
	Chain string `key:"ssl.keystore.certificate.chain"`
	// The password of the key, if it is not that of the store.
	KeyPassword string `key:"ssl.key.password" flags:"secret"`
	// TLSv1.2, or anything older, keeps TLSv1.3 from being offered.
	Protocol string `key:"ssl.protocol" default:"TLS" oneof:"TLS SSL TLSv1 TLSv1.1 TLSv1.2 TLSv1.3"`
	// The versions to allow. The default is TLSv1.2 and TLSv1.3.
	EnabledProtocols []string `key:"ssl.enabled.protocols" sep:","`
	// The cipher suites to allow, by Java's names.
	CipherSuites []string `key:"ssl.cipher.suites" sep:","`
	// How a certificate is matched to the broker's host. An empty value means
	// unset, as in Flume: use ssl.disableTLSHostnameVerification.
	Identification string `key:"ssl.endpoint.identification.algorithm" default:"https" oneof:"https"`
	// Whether to accept a trusted certificate that names another host.
	AnyHost bool `key:"ssl.disableTLSHostnameVerification" default:"false"`
}
