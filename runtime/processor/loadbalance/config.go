// Package loadbalance is the sink processor that spreads batches over its sinks.
package loadbalance

import "time"

// Config describes a group that gives each batch to one of its sinks. A batch
// that one fails to deliver goes to the next.
//
//flumec:component processor load_balance org.apache.flume.sink.LoadBalancingSinkProcessor
type Config struct {
	// How the next sink is chosen.
	Selector string `key:"selector" default:"round_robin" oneof:"round_robin random"`
	// Whether a sink that fails is left out for a while.
	Backoff bool `key:"backoff" default:"false"`
	// The longest that a sink is left out. 0 means the default.
	MaxTimeOut time.Duration `key:"selector.maxTimeOut" default:"30000" unit:"ms" min:"0"`
}
