// Package serializer defines how a sink lays events out in a file.
package serializer

import "github.com/flumec/flumec/runtime/event"

// Serializer is a file format.
type Serializer interface {
	// NewEncoder begins a file.
	NewEncoder() Encoder
}

// Encoder produces the bytes of one file.
type Encoder interface {
	// Append appends e to dst, or keeps a copy for a later call to append. An
	// error means that this event can never be written, and leaves dst as it was.
	Append(dst []byte, e *event.Event) ([]byte, error)

	// Flush appends all that was kept, so that the file may end here. A sink
	// calls it before each commit, and before it closes a file.
	Flush(dst []byte) []byte
}
