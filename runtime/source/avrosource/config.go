// Package avrosource is the source that Flume's sinks, SDK and appenders send to.
package avrosource

import (
	"net/netip"

	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/secure"
)

// Config describes a source that takes events over Avro RPC, and answers OK once
// the channels have them.
//
//flumec:component source avro org.apache.flume.source.AvroSource
//flumec:claims -- each sender is a flumec agent with a file channel, and sends only here
//flumec:sets *
//flumec:listens tcp Port Bind
//flumec:ignore threads -- a connection needs no thread
//flumec:refuse kerberos=true -- only the thrift source has Kerberos
type Config struct {
	// The address to listen on.
	Bind string `key:"bind" flags:"required identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// deflate, or none. Senders must have the same.
	Compression rpc.Compression `key:"compression-type" kind:"avro-compression" pick:"(?i)^(deflate)$" prefix:""`
	// Whether to use TLS.
	TLS secure.Server `key:"ssl" kind:"tls-server" none:"false" prefix:""`
	// Whether ipFilterRules decides who may connect.
	Filter Filter `key:"ipFilter" kind:"ip-filter" none:"false" prefix:""`
}

// Filter decides who may connect. After Load it is safe for concurrent use.
type Filter interface {
	Load() error
	Allows(sender netip.Addr) bool
}
