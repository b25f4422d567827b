// Package null is the sink that discards events.
package null

// Config describes a sink that discards events, and logs how many.
//
//flumec:component sink null org.apache.flume.sink.NullSink
//flumec:loses -- it discards every event
type Config struct {
	// The most events in one take.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`
	// How many events lie between two log lines, which come at most once a second.
	LogEveryNEvents int `key:"logEveryNEvents" default:"10000" min:"1"`
}
