// Package rpc is what the avro and thrift sources and sinks share: settings, and
// the optional layers of a connection, which an agent links only if it uses them.
package rpc

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// Destination holds the keys that the avro and thrift sinks both have.
type Destination struct {
	// The host to send to. It is looked up at each connection.
	Hostname string `key:"hostname" flags:"required place"`
	// The port to send to.
	Port int `key:"port" min:"1" max:"65535" flags:"required place"`
	// The most events in a request. The receiver's transactionCapacity must be at least this.
	BatchSize int `key:"batch-size" default:"100" min:"1" flags:"batch fallback"`
	// How long connecting may take, with the TLS and Kerberos handshakes.
	ConnectTimeout time.Duration `key:"connect-timeout" default:"20000" unit:"ms" min:"1000" flags:"fallback"`
	// How long a request and its reply may take.
	RequestTimeout time.Duration `key:"request-timeout" default:"20000" unit:"ms" min:"1000" flags:"fallback"`
	// How often to connect afresh, so that a load balancer can choose again. 0 is never.
	ResetInterval time.Duration `key:"reset-connection-interval" default:"0" unit:"s"`
}

// Compression compresses both directions of a connection.
type Compression interface {
	// Sender wraps the end that sends events.
	Sender(inner net.Conn) net.Conn
	// Receiver wraps the end that only answers, and spends nothing on compressing.
	Receiver(inner net.Conn) net.Conn
}

// Authenticator is one end of the exchange that opens a thrift connection.
// After Load it is safe for concurrent use.
type Authenticator interface {
	// Load reads the credentials. Call it from Open.
	Load(properties component.Properties) error
	// Authenticate runs the exchange, and reads nothing beyond it.
	Authenticate(conn io.ReadWriter) error
}

// CheckAddress reports what is wrong with a host and a port.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if n, _ := strconv.ParseUint(port, 10, 16); err != nil || host == "" || n == 0 || strconv.FormatUint(n, 10) != port {
		return fmt.Errorf("%q is not of the form host:port", address)
	}
	return nil
}
