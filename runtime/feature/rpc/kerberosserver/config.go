// Package kerberosserver is Kerberos for the thrift source.
package kerberosserver

// Config describes the login that kerberos = true demands. Anyone with a ticket
// for the source may send. It does not encrypt: that is for ssl.
//
//flumec:component kerberos-server true
type Config struct {
	// Who the source is, as service/host@REALM. _HOST stands for this host's full name.
	Principal string `key:"agent-principal" flags:"required"`
	// The file with that principal's keys. It is read for each connection.
	Keytab string `key:"agent-keytab" flags:"required"`
}
