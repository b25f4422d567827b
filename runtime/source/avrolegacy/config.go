// Package avrolegacy is the source for the avroSink of Flume 0.9.
package avrolegacy

// Config describes a source that takes events from Flume 0.9, as Avro over HTTP.
//
//flumec:component source org.apache.flume.source.avroLegacy.AvroLegacySource
//flumec:sets *
//flumec:singly
//flumec:listens tcp Port Host
type Config struct {
	// The address to listen on. The default is all of them.
	Host string `key:"host" flags:"identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
}
