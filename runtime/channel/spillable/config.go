// Package spillable is the channel that keeps events in memory, and overflows to disk.
package spillable

import (
	"time"

	"github.com/flumec/flumec/runtime/channel/file"
)

// Config describes a queue in memory that overflows into a file channel, and
// keeps one order across both. A clean stop writes to disk what it cannot deliver.
//
//flumec:component channel spillablememory org.apache.flume.channel.SpillableMemoryChannel
//flumec:stores
//flumec:volatile -- a crash loses the part that is in memory
//flumec:loses if Storage.FsyncPerTransaction=false -- a power cut loses what came since the last sync
//flumec:ignore checkpointInterval checkpointOnClose useDualCheckpoints compressBackupCheckpoint -- Each commit updates the checkpoint, which has two slots and a copy.
//flumec:ignore use-fast-replay use-log-replay-v1 write-timeout checkpoint-timeout -- A start replays no log.
//flumec:ignore avgEventSize -- Bodies are counted in steps of 100 bytes.
//flumec:warn capacity keep-alive -- Flume does not either; set memoryCapacity, overflowCapacity and overflowTimeout.
type Config struct {
	// The most events in memory. With 0 this is a file channel.
	MemoryCapacity int `key:"memoryCapacity" default:"10000" min:"0" flags:"fallback"`
	// The most events on disk. With 0 this is a memory channel.
	OverflowCapacity int `key:"overflowCapacity" default:"100000000" min:"0" flags:"fallback"`
	// The most events in one put or take.
	TransactionCapacity int `key:"transactionCapacity" default:"10000" min:"1" flags:"batch-limit fallback"`
	// How long a put waits for memory before events go to disk.
	OverflowTimeout time.Duration `key:"overflowTimeout" default:"3" unit:"s" min:"0" flags:"fallback"`
	// How much of the memory must be free before puts wait for it again.
	OverflowDeactivationThreshold int `key:"overflowDeactivationThreshold" default:"5" unit:"percent" flags:"fallback"`
	// The most bytes of bodies in memory. 0 means no limit.
	ByteCapacity int64 `key:"byteCapacity" default:"1073741824" unit:"bytes" flags:"fallback"`
	// The share of byteCapacity that is kept back for headers.
	ByteCapacityBufferPercentage int `key:"byteCapacityBufferPercentage" default:"20" unit:"percent" flags:"fallback"`
	Storage                      file.Storage
}
