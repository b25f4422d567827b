// Package syslogudp is the source that takes syslog over UDP.
package syslogudp

import "github.com/flumec/flumec/runtime/source/syslog"

// Config describes a source that takes syslog messages on a UDP port. A time
// with no zone is local.
//
//flumec:component source syslogudp org.apache.flume.source.SyslogUDPSource
//flumec:sets Facility Severity priority version timestamp host flume.syslog.status
//flumec:singly
//flumec:zone
//flumec:listens udp Port Host
//flumec:loses -- datagrams are lost while the agent is down or its channel is full
//flumec:warn bind -- as in Flume, the address to listen on is called host, and without it the source listens on all
type Config struct {
	// The address to listen on. The default is all of them.
	Host string `key:"host" flags:"identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`

	Fields syslog.Fields
	Format syslog.Format
}
