// Package multiport is the source that takes syslog on several TCP ports.
package multiport

import (
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/source/syslog"
)

// Config describes a source that takes syslog messages on several TCP ports.
// The time of an RFC 3164 message is taken as UTC.
//
//flumec:component source multiport_syslogtcp org.apache.flume.source.MultiportSyslogTCPSource
//flumec:sets Facility Severity Priority Version timestamp host flume.syslog.status
//flumec:listens tcp Ports Host
//flumec:loses -- senders get no answer, so a crash loses what is in the socket, and a stop what they write once it has closed
//flumec:ignore readBufferBytes readBufferSize numProcessors -- buffers and threads follow the load
//flumec:warn bind -- as in Flume, the address to listen on is called host, and without it the source listens on all
type Config struct {
	// The address to listen on. The default is all of them.
	Host string `key:"host" flags:"identity place"`
	// The ports to listen on.
	Ports []string `key:"ports" flags:"required identity place"`
	// A header to set to the port that the message came to.
	PortHeader string `key:"portHeader" flags:"header"`
	// The size at which a message is cut. The rest becomes further events.
	EventSize int `key:"eventSize" default:"16777216" unit:"bytes" min:"1"`
	// Checked as in Flume. Transactions are as large as the channels allow.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`
	// The charset of messages. Bodies stay in it.
	Charset charset.Charset `key:"charset.default" default:"UTF-8"`
	// The charset of one port, such as charset.port.514.
	Charsets []PortCharset `key:"charset.port.*"`

	Fields syslog.Fields

	// Whether to use TLS.
	TLS secure.Server `key:"ssl" kind:"tls-server" none:"false" prefix:""`
}

// PortCharset is the charset of one port.
type PortCharset struct {
	Port    string          `flags:"name"`
	Charset charset.Charset `flags:"value"`
}
