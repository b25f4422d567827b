// Package failover is the sink processor that uses the best sink that works.
package failover

import "time"

// Config describes a group that sends everything to the working sink with the
// highest priority. A sink that fails rests, and is then tried again.
//
//flumec:component processor failover org.apache.flume.sink.FailoverSinkProcessor
type Config struct {
	Priorities []Priority `key:"priority.*"`
	// The longest rest. Rests last 2, 4, 8... seconds up to this.
	MaxPenalty time.Duration `key:"maxpenalty" default:"30000" unit:"ms" min:"0" flags:"fallback"`
}

// Priority ranks one sink.
type Priority struct {
	Sink string `flags:"name"`
	// The sink's rank: higher is used first. Sinks with none get -1, -2... in
	// the order of the list, which also breaks ties.
	Rank int `flags:"value"`
}
