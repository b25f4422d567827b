// Package s3a is the file system of s3a: paths.
package s3a

// Config describes Amazon S3, or a store that is like it. An in-use file is a
// synced file in the agent's state folder, and is uploaded when it ends. The
// fs.s3a settings are read from Hadoop's XML files when the agent starts.
//
//flumec:component filesystem s3a
type Config struct {
	// Who logs in to Kerberos, to read a credential store in HDFS.
	KerberosPrincipal string `key:"kerberosPrincipal"`
	// The keytab of that principal.
	KerberosKeytab string `key:"kerberosKeytab" when:"KerberosPrincipal" flags:"required"`
	// The user on whose behalf that store is read.
	ProxyUser string `key:"proxyUser"`
}
