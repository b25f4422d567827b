// Package thriftsink is the sink that sends to a thrift source.
package thriftsink

import (
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
	"github.com/flumec/flumec/runtime/sink"
)

// Config describes a sink that sends batches to the thrift source of another
// agent, and commits each once that agent has it.
//
//flumec:component sink thrift org.apache.flume.sink.ThriftSink
//flumec:ignore maxConnections -- Flume's sink too has only one
//flumec:warn connection-reset-interval -- Flume's guide has this key, but Flume reads reset-connection-interval
//flumec:warn compression-type compression-level -- only the avro sink compresses
//flumec:refuse trust-all-certs=true -- Flume's thrift sink ignores it and checks the certificate; name a truststore
type Config struct {
	Destination rpc.Destination

	// compact or binary. As in Flume, anything but binary in lower case means compact.
	Protocol string `key:"protocol" default:"compact"`
	// Whether to use TLS.
	TLS secure.Client `key:"ssl" kind:"tls-client" none:"false" prefix:""`
	// Whether to log in with Kerberos.
	Kerberos rpc.Authenticator `key:"kerberos" kind:"kerberos-client" none:"false" prefix:""`
}

// New returns a thrift sink.
func New(c Config) sink.Sink {
	transport := rpcclient.Transport{NewCaller: thrift.NewCompactCaller, Authenticator: c.Kerberos}
	if c.Protocol == "binary" {
		transport.NewCaller = thrift.NewBinaryCaller
	}
	return &rpcclient.Sink{Destination: c.Destination, Transport: transport, TLS: c.TLS, MaxRequest: thrift.MaxRequest}
}
