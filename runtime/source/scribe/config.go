// Package scribe is the source that Scribe's clients and servers send to.
package scribe

// Config describes a source that takes Scribe's Log calls on every address of
// the host. Each message is a body, and its category a header.
//
//flumec:component source org.apache.flume.source.scribe.ScribeSource
//flumec:sets category
//flumec:listens tcp Port
//flumec:ignore workerThreads -- a connection needs no thread
type Config struct {
	// The port to listen on.
	Port int `key:"port" default:"1499" min:"0" max:"65535" flags:"identity place"`
	// The largest request. It cannot be raised above 128 MiB.
	MaxReadBufferBytes int64 `key:"maxReadBufferBytes" default:"16384000" unit:"bytes" min:"1" flags:"fallback"`
}
