// Package serializer defines how a sink lays events out in a file.
package serializer

import (
	"errors"

	"github.com/flumec/flumec/runtime/event"
)

// The errors of Append that are not the event's fault.
var (
	// ErrNewFile says that the event cannot share a file with those before it. A
	// new Encoder never returns it.
	ErrNewFile = errors.New("the event needs a file of its own")
	// ErrUnavailable is wrapped by an outage of something that the format needs.
	ErrUnavailable = errors.New("unavailable")
)

// Serializer is a file format.
type Serializer interface {
	// NewEncoder begins a file. Different files may be written concurrently.
	NewEncoder() Encoder
}

// Encoder produces the bytes of one file.
type Encoder interface {
	// Append appends e to dst, or keeps a copy for a later call to append. An
	// error leaves dst as it was. Unless it is one of this package's, this event
	// can never be written.
	Append(dst []byte, e *event.Event) ([]byte, error)

	// Flush appends all that was kept, so that the file may end here. A sink
	// calls it before each commit, and before it closes a file.
	Flush(dst []byte) []byte
}

// Terminated is an Encoder whose files can be mended by their content after a
// crash. For other formats a sink keeps checksums, which cost it a second sync.
type Terminated interface {
	// Terminator returns the bytes that the file ends with after every Flush, or ""
	// if there are none. The file must be readable if it is cut after any place that
	// has them. A sink asks once, after the first Flush that follows an event.
	Terminator() string
}

// Fetcher is a Serializer that reads files, such as schemas.
type Fetcher interface {
	// FetchWith has hdfs: URLs read by read, which acts as the sink's own user.
	FetchWith(read func(url string) ([]byte, error))
}

// Remote is an Encoder that works in another process, so that it takes many events at once,
// and can fail. Its Append only keeps the event, which must stay valid until Exchange.
type Remote interface {
	// Exchange comes before each Flush, and appends the events that were kept. It calls refuse
	// with the number among them, from 0, of each that can never be written. An error is an
	// outage, and the file must end where it last did.
	Exchange(dst []byte, refuse func(n int, reason error)) ([]byte, error)

	// End appends what a whole file ends with. It follows an Exchange.
	End(dst []byte) ([]byte, error)
}
