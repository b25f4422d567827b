// Package selector defines what chooses among a source's channels. The
// replicating and multiplexing selectors need none: they compile to plain code.
package selector

import "github.com/flumec/flumec/runtime/event"

// MaxChannels is how many channels a Selector can choose among.
const MaxChannels = 64

// Selector picks channels for each event of one source. Calls never overlap.
type Selector interface {
	// Begin gives the names of the source's channels. It is the first call. An
	// error stops the agent from starting.
	Begin(channels []string) error

	// Select returns the channels for e. With none, the event is discarded and counted.
	Select(e *event.Event) Choice
}

// Choice is two sets of channels. Bit i stands for channel i of those given to Begin.
type Choice struct {
	Required, Optional uint64
}
