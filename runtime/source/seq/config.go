// Package seq is the source that counts.
package seq

import "github.com/flumec/flumec/runtime/source"

// Config describes a source whose bodies are 0, 1, 2 and so on, from 0 at every start.
//
//flumec:component source seq org.apache.flume.source.SequenceGeneratorSource
//flumec:singly if BatchSize=1
type Config struct {
	// The most events in one put.
	BatchSize int `key:"batchSize" default:"1" min:"1" flags:"batch"`
	// How many events to make. The default is no end.
	TotalEvents *int64 `key:"totalEvents"`
	Pacing      source.Pacing
}
