package secure

// Policy limits protocols and cipher suites, by Java's names. An item may
// itself be a list with commas or blanks. Exclusion beats inclusion.
type Policy struct {
	// The only protocols to allow. Without it: flume.ssl.include.protocols, else TLSv1.2 and TLSv1.3.
	IncludeProtocols []string `key:"include-protocols"`
	// Protocols to refuse. Without it: flume.ssl.exclude.protocols.
	ExcludeProtocols []string `key:"exclude-protocols excludeProtocols"`
	// The only cipher suites to allow. Without it: flume.ssl.include.cipherSuites.
	IncludeCipherSuites []string `key:"include-cipher-suites"`
	// Cipher suites to refuse. Without it: flume.ssl.exclude.cipherSuites.
	ExcludeCipherSuites []string `key:"exclude-cipher-suites"`
}
