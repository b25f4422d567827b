// Package replicating describes the default selector. No agent links it, since
// the compiler turns it into a fixed route.
package replicating

// Config describes a selector that gives every event to all of the source's channels.
//
//flumec:component selector replicating org.apache.flume.channel.ReplicatingChannelSelector
type Config struct {
	// Channels that get a copy only while they have room.
	Optional []string `key:"optional" flags:"early"`
}
