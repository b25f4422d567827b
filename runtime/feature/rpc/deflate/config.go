// Package deflate compresses the connections of avro sources and sinks.
package deflate

// Config describes the compression of an avro connection. Nothing is negotiated,
// so both ends must have it.
//
//flumec:component avro-compression deflate
type Config struct {
	// From 0, which only stores, to 9, the smallest and slowest. It matters only to a sink.
	Level int `key:"compression-level" default:"6" min:"0" max:"9" flags:"fallback"`
}
