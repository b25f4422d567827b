package source

import "github.com/flumec/flumec/runtime/event"

// LoopGuard is what every Output of an agent can do for a source that reads files.
type LoopGuard interface {
	// OwnerOf says whose a file is, if the source must not read it: it is state of
	// the agent's, or the output of a sink to which events with these headers would
	// return. For any other file it returns nothing.
	OwnerOf(path string, headers []event.Header) string
}
