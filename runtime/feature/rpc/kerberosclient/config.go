// Package kerberosclient is Kerberos for the thrift sink.
package kerberosclient

// Config describes the login that kerberos = true turns on. It proves who each
// end is, and does not encrypt: that is for ssl. _HOST in a principal stands for
// this host's full name.
//
//flumec:component kerberos-client true
type Config struct {
	// Who the sink is.
	Principal string `key:"client-principal" flags:"required"`
	// The file with that principal's keys.
	Keytab string `key:"client-keytab" flags:"required"`
	// Who the source must be, as service/host@REALM.
	ServerPrincipal string `key:"server-principal" flags:"required"`
}
