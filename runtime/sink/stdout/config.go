// Package stdout is the sink that writes events to the standard output.
package stdout

import "github.com/flumec/flumec/runtime/serializer"

// Config describes a sink that writes events to the agent's standard output. The
// log goes to the standard error. Flume has no such type.
//
//flumec:component sink stdout
//flumec:loses -- an event counts as delivered once it is in the pipe, whether or not anything reads it
type Config struct {
	// How events are written.
	Serializer serializer.Serializer `key:"serializer" kind:"serializer" default:"text"`
}
