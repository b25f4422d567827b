// Package handler defines what turns the requests of an http source into events.
//
// A handler is a component of the kind "handler". Its keys begin with "handler.".
package handler

import (
	"fmt"
	"net/http"

	"github.com/flumec/flumec/runtime/event"
)

// Handler makes events of requests. Many goroutines call it at once.
type Handler interface {
	// Handle adds the events of a GET, HEAD or POST request to b. The source puts
	// them all or none, and answers 200 or 503. After an error it puts none, and
	// answers as a Refusal says, or else 500.
	//
	// The request's body has been read into body, which is in b's memory: events
	// may be slices of it, and the handler may change it. Use b.Copy for other
	// bytes that may change, and keep nothing after the call.
	Handle(r *http.Request, body []byte, b *event.Batch) error
}

// Limiter is a handler that takes less than the source's own limit of 128 MiB.
type Limiter interface {
	// MaxBody returns the most bytes in a body. A longer one is answered 413.
	MaxBody() int
}

// Unzipper is a handler that may want a body with the Content-Encoding gzip unpacked.
// Other handlers get the bytes that were sent, as in Flume.
type Unzipper interface {
	// Unzips reports whether the source is to unpack such a body.
	Unzips() bool
}

// Refusal is an error that the sender is told of.
type Refusal struct {
	Status int // from 400 to 599
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal.
func Refuse(status int, format string, args ...any) error {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}
