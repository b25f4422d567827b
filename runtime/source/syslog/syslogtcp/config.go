// Package syslogtcp is the source that takes syslog on one TCP port.
package syslogtcp

import (
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/source/syslog"
)

// Config describes a source that takes syslog messages on a TCP port. A time
// with no zone is local.
//
//flumec:component source syslogtcp org.apache.flume.source.SyslogTcpSource
//flumec:sets Facility Severity priority version timestamp host flume.syslog.status
//flumec:singly
//flumec:zone
//flumec:listens tcp Port Host
//flumec:loses -- senders get no answer, so a crash loses what is in the socket, and a stop what they write once it has closed
//flumec:warn bind -- as in Flume, the address to listen on is called host, and without it the source listens on all
type Config struct {
	// The address to listen on. The default is all of them.
	Host string `key:"host" flags:"identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// The size at which a message is cut. The rest becomes further events.
	EventSize int `key:"eventSize" default:"16777216" unit:"bytes" min:"0"`

	Fields syslog.Fields
	Format syslog.Format

	// Whether to use TLS.
	TLS secure.Server `key:"ssl" kind:"tls-server" none:"false" prefix:""`
}
