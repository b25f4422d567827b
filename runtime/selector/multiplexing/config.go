// Package multiplexing describes the selector that routes by a header. No agent
// links it, since the compiler turns it into a switch.
package multiplexing

// Config describes a selector that chooses channels by the exact value of a header.
//
//flumec:component selector multiplexing org.apache.flume.channel.MultiplexingChannelSelector
type Config struct {
	// The header to look at.
	Header   string    `key:"header" default:"flume.selector.header"`
	Mapping  []Mapping `key:"mapping.*"`
	Optional []Copy    `key:"optional.*"`
	// The channels for any other value, or none. Without it those events are discarded.
	Default []string `key:"default" flags:"early"`
}

// Mapping routes one value.
type Mapping struct {
	Value string `flags:"name"`
	// The channels for events whose header has this value.
	Channels []string `flags:"value early"`
}

// Copy adds optional channels for one value.
type Copy struct {
	Value string `flags:"name"`
	// More channels for this value, which get a copy only while they have room.
	Channels []string `flags:"value early"`
}
