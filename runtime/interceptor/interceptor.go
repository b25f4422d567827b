// Package interceptor defines what changes or drops events between a source and
// its channels.
package interceptor

import "github.com/flumec/flumec/runtime/event"

// Interceptor sees each event of one source. Calls never overlap. Generated
// code calls the concrete type, so this interface only states the contract.
type Interceptor interface {
	// Intercept may change e, and reports whether to keep it. It must not keep
	// e, or any of its bytes, for a later call.
	Intercept(e *event.Draft) (keep bool)
}
