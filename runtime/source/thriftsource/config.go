// Package thriftsource is the source that takes events over Thrift.
package thriftsource

import (
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/secure"
)

// Config describes a source that takes events over framed Thrift, compact or
// binary, and answers OK once the channels have them.
//
//flumec:component source thrift org.apache.flume.source.ThriftSource
//flumec:sets *
//flumec:listens tcp Port Bind
//flumec:ignore threads -- a connection needs no thread
//flumec:ignore protocol -- each request is answered in its own protocol
//flumec:refuse ipFilter=true -- only the avro source has a filter
type Config struct {
	// The address to listen on.
	Bind string `key:"bind" flags:"required identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// Whether to use TLS.
	TLS secure.Server `key:"ssl" kind:"tls-server" none:"false" prefix:""`
	// Whether senders must prove who they are with Kerberos.
	Kerberos rpc.Authenticator `key:"kerberos" kind:"kerberos-server" none:"false" prefix:""`
}
