// Package secure is how a source or sink uses TLS without linking it. The
// component declares a nested one, which is nil unless the file turns it on:
//
//	TLS secure.Server `key:"ssl" kind:"tls-server" none:"false" prefix:""`
//	TLS secure.Client `key:"ssl" kind:"tls-client" none:"false" prefix:""`
package secure

import (
	"context"
	"net"

	"github.com/flumec/flumec/runtime/component"
)

// Server secures the connections that a source accepts. After Load it is safe
// for concurrent use.
type Server interface {
	// Load reads the key store and checks the settings. Call it from Open.
	Load(properties component.Properties) error

	// Listener wraps each connection of inner as Conn does, but lets clients
	// resume sessions. It is for protocols in which they read answers.
	Listener(inner net.Listener) net.Listener

	// Conn wraps an accepted connection. The handshake happens in the first
	// read or write, under the deadlines that the caller has set. Nothing is
	// sent after it unasked, so a client need never read.
	Conn(inner net.Conn) net.Conn
}

// Client secures the connections that a sink makes. After Load it is safe for
// concurrent use.
type Client interface {
	// Load reads the trust store and checks the settings. Call it from Open.
	Load(properties component.Properties) error

	// Handshake secures a connection to host, which has no port. It gives up
	// when ctx ends, and closes inner if it fails.
	Handshake(ctx context.Context, inner net.Conn, host string) (net.Conn, error)
}
