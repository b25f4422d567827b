package component

import "github.com/flumec/flumec/runtime/event"

// SetAside stores events that can never go on, with the reason, for an operator
// to inspect or replay. If it fails, they must be offered again.
type SetAside func(reason error, events []event.Event) error

// Rejecter is a source or a channel that meets such events in its own work.
type Rejecter interface {
	// UseSetAside is called before Open.
	UseSetAside(SetAside)
}
