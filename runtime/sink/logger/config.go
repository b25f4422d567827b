// Package logger is the sink that writes events to the agent's log.
package logger

// Config describes a sink that logs each event's headers, and the start of its
// body in hex and as text.
//
//flumec:component sink logger org.apache.flume.sink.LoggerSink
//flumec:loses -- it logs only the start of each body, and keeps nothing
type Config struct {
	// How much of each body to show.
	MaxBytesToLog int `key:"maxBytesToLog" default:"16" unit:"bytes" min:"0" flags:"fallback"`
}
