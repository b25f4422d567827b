// Package avrosink is the sink that sends to an avro source.
package avrosink

import (
	"cmp"
	"time"

	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/sink"
)

// Config describes a sink that sends batches to the avro source of another
// agent, and commits each once that agent has it.
//
//flumec:component sink avro org.apache.flume.sink.AvroSink
//flumec:claims if ClientType=default -- the receiver is a flumec agent with a file channel
//flumec:ignore maxIoWorkers -- a connection needs no threads
//flumec:warn connection-reset-interval -- Flume's guide has this key, but Flume reads reset-connection-interval
//flumec:refuse kerberos=true -- only the thrift sink has Kerberos
type Config struct {
	Destination rpc.Destination

	// deflate, or none. The source must have the same.
	Compression rpc.Compression `key:"compression-type" kind:"avro-compression" pick:"(?i)^(deflate)$" prefix:""`
	// Whether to use TLS.
	TLS secure.Client `key:"ssl" kind:"tls-client" none:"false" prefix:""`

	// Names for hosts that take the place of hostname and port.
	Hosts []Host `key:"hosts"`
	// How to use those hosts: only the first, the next after a failure, or all in turn.
	ClientType string `key:"client.type" default:"default" oneof:"default default_failover default_loadbalance"`
	// How many hosts one batch may try. The default is all of them.
	MaxAttempts int `key:"max-attempts" min:"1" when:"ClientType=default_failover"`
	// How to choose the host for each batch.
	HostSelector string `key:"host-selector" default:"round_robin" oneof:"round_robin random" when:"ClientType=default_loadbalance"`
	// Whether a host that fails rests, for 2 s and then twice as long each time.
	Backoff bool `key:"backoff" default:"false" when:"ClientType=default_loadbalance"`
	// The longest rest. 0 means the default.
	MaxBackoff time.Duration `key:"maxBackoff" default:"30000" unit:"ms" min:"0" when:"ClientType=default_loadbalance"`
}

// Host is one of several avro sources.
type Host struct {
	// Its host:port.
	Address string `key:"hosts.$" flags:"required place"`
}

// New returns an avro sink.
func New(c Config) sink.Sink {
	choice := rpcclient.Choice{Attempts: c.MaxAttempts}
	for _, h := range c.Hosts {
		choice.Hosts = append(choice.Hosts, h.Address)
	}
	switch c.ClientType {
	case "default_failover":
	case "default_loadbalance":
		if choice.Strategy = rpcclient.RoundRobin; c.HostSelector == "random" {
			choice.Strategy = rpcclient.Random
		}
		if c.Backoff {
			choice.MaxBackoff = cmp.Or(c.MaxBackoff, 30*time.Second)
		}
	default:
		choice.Hosts = choice.Hosts[:min(len(choice.Hosts), 1)]
	}
	return avroSink{&rpcclient.Sink{
		Destination: c.Destination, Choice: choice, TLS: c.TLS, MaxRequest: intake.MaxMessage - 4<<10,
		Transport: rpcclient.Transport{NewCaller: avrorpc.NewCaller, Compression: c.Compression},
	}}
}

// avroSink differs from the thrift sink in that its calls have room for origins.
type avroSink struct{ *rpcclient.Sink }

// UsesOrigins implements sink.OriginUser.
func (avroSink) UsesOrigins() {}
