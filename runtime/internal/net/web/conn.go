package web

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"

	"github.com/flumec/flumec/runtime/component"
)

// tolerantListener gives connections that ignore empty lines between requests.
type tolerantListener struct {
	net.Listener
	env *component.Env
}

func (l tolerantListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	tolerant := &tolerantConn{Conn: conn}
	if secured, ok := conn.(*tls.Conn); ok {
		return tolerantTLS{tolerant, secured, l.env}, nil
	}
	return tolerant, nil
}

type tolerantConn struct {
	net.Conn
	emptyLines emptyLines
}

func (c *tolerantConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		kept := c.emptyLines.remove(p[:n])
		if kept > 0 || n == 0 || err != nil {
			return kept, err
		}
	}
}

// NetConn returns the connection beneath, as that of package tls does.
func (c *tolerantConn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets the server get a refusal to a sender that is still writing.
func (c *tolerantConn) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}

// tolerantTLS is a tolerantConn over TLS.
type tolerantTLS struct {
	*tolerantConn
	secured *tls.Conn
	env     *component.Env
}

// ConnectionState gives the server what it shows to handlers as Request.TLS. That
// needs the handshake, whose failure also fails the server's first read.
func (c tolerantTLS) ConnectionState() tls.ConnectionState {
	ctx, cancel := context.WithTimeout(context.Background(), headerTime)
	defer cancel()
	err := c.secured.HandshakeContext(ctx)
	if err != nil && !errors.Is(err, io.EOF) { // That is a health check.
		c.env.Warn("a TLS handshake failed", slog.String("peer", c.RemoteAddr().String()), component.Err(err))
	}
	return c.secured.ConnectionState()
}
