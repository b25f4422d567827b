// Package stress is the source that makes load.
package stress

import "github.com/flumec/flumec/runtime/source"

// Config describes a source of identical events, for load tests.
//
//flumec:component source org.apache.flume.source.StressSource stress
//flumec:singly if BatchSize=1
type Config struct {
	// The size of each body.
	Size int `key:"size" default:"500" unit:"bytes" min:"0" max:"1073741824"`
	// The most events in one put.
	BatchSize int `key:"batchSize" default:"1" min:"1" flags:"batch"`
	// How many events to make, or -1 for no end.
	MaxTotalEvents int64 `key:"maxTotalEvents" default:"-1"`
	// The same, since a put waits and does not fail.
	MaxSuccessfulEvents int64 `key:"maxSuccessfulEvents" default:"-1"`
	// The highest rate, or 0 for none.
	MaxEventsPerSecond int `key:"maxEventsPerSecond" default:"0"`
	Pacing             source.Pacing
}
