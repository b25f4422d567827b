// Package thriftlegacy is the source for the thriftSink of Flume 0.9.
package thriftlegacy

// Config describes a source that takes events from Flume 0.9 over Thrift. The
// sender expects no answer, so a full channel pauses it.
//
//flumec:component source org.apache.flume.source.thriftLegacy.ThriftLegacySource
//flumec:sets *
//flumec:singly
//flumec:listens tcp Port Host
type Config struct {
	// The address to listen on.
	Host string `key:"host" flags:"required identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
}
