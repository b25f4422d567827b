// Package memory is the channel that keeps events in memory.
//
// A stop drains it, and the agent saves what is left. After a crash, sources that can read again repeat
// what it held, since their positions move only once events are delivered.
package memory

import "time"

// Config describes a queue in memory. It is the fastest channel, and what it
// holds is lost in a crash unless the source can read it again.
//
//flumec:component channel memory org.apache.flume.channel.MemoryChannel org.apache.flume.channel.PseudoTxnMemoryChannel
//flumec:volatile -- a crash loses what is in memory; a stop saves it in the state folder, which must outlive the process
type Config struct {
	// The most events that the channel holds.
	Capacity int `key:"capacity" default:"100" min:"1" flags:"fallback"`
	// The most events in one put or take.
	TransactionCapacity int `key:"transactionCapacity" default:"100" min:"1" atmost:"Capacity" flags:"batch-limit fallback"`
	// How long a sender that gets an answer waits for room before it is refused.
	KeepAlive time.Duration `key:"keep-alive" default:"3" unit:"s" min:"0" flags:"fallback"`
	// The most bytes of events, or 0 for no limit. Bodies count in steps of 100, as
	// in Flume. With their headers they may take 16 MiB more. An empty channel takes
	// any one batch.
	ByteCapacity int64 `key:"byteCapacity" default:"1073741824" unit:"bytes" flags:"fallback"`
	// The share of byteCapacity that is kept back for headers.
	ByteCapacityBufferPercentage int `key:"byteCapacityBufferPercentage" default:"20" unit:"percent" flags:"fallback"`
}
