// Package web serves HTTP for the sources that take requests.
package web

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
)

const (
	// MaxHeaderBytes is the default limit on a request's line and headers.
	MaxHeaderBytes = 64 << 10
	headerTime     = time.Minute
)

// Serve runs a server on a port until ctx ends, and returns once the requests that
// were written by then are answered. The caller sets its Handler, IdleTimeout and
// MaxHeaderBytes. TLS may be nil.
//
// It does not use the server's Shutdown, which drops requests that are written but
// not yet read. The connections end by themselves, as tcp.Conn describes.
func Serve(ctx context.Context, env *component.Env, port *tcp.Server, tls secure.Server, server *http.Server) error {
	sockets := port.Listener(ctx, tcp.RequestReply)
	var listener net.Listener = sockets
	if tls != nil {
		listener = tls.Listener(sockets)
	}
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, socketKey{}, socketOf(conn))
	}
	server.Handler = answering{server.Handler}
	server.ReadHeaderTimeout, server.ReadTimeout, server.WriteTimeout = headerTime, intake.RequestTime, 2*intake.RequestTime
	server.ErrorLog = log.New(warnings{env}, "", 0)

	err := server.Serve(tolerantListener{listener, env})
	sockets.Wait()
	if errors.Is(err, net.ErrClosed) { // The stop has closed the port.
		return nil
	}
	return err
}

// socketKey finds a request's *tcp.Conn in its context.
type socketKey struct{}

// socketOf returns the connection beneath all layers.
func socketOf(conn net.Conn) *tcp.Conn {
	if layer, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return socketOf(layer.NetConn())
	}
	return conn.(*tcp.Conn)
}

// answering tells the socket of each answer, which the server holds back until the
// handler returns.
type answering struct{ handler http.Handler }

func (a answering) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.handler.ServeHTTP(w, r)
	r.Context().Value(socketKey{}).(*tcp.Conn).Answering()
}

// warnings rations what the server says of broken connections.
type warnings struct{ env *component.Env }

func (w warnings) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); !strings.HasSuffix(text, ": EOF") { // That is a health check.
		w.env.Warn("a connection failed", slog.String("error", text))
	}
	return len(line), nil
}

// ReadBody reads a request's body into m. If it fails, it returns the status to
// answer with.
func ReadBody(r *http.Request, m *intake.Message, limit int) (status int, err error) {
	if limit = min(limit, intake.MaxMessage); r.ContentLength > int64(limit) {
		err = intake.ErrTooLong
	} else {
		err = m.ReadAll(r.Body, limit)
	}
	switch {
	case errors.Is(err, intake.ErrTooLong):
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body exceeds the limit of %d bytes", limit)
	case errors.Is(err, intake.ErrBusy):
		return http.StatusServiceUnavailable, err
	}
	return http.StatusBadRequest, err
}
