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
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/intake"
	"github.com/flumec/flumec/runtime/internal/tcp"
	"github.com/flumec/flumec/runtime/secure"
)

const (
	// MaxHeaderBytes is the default limit on a request's line and headers.
	MaxHeaderBytes = 64 << 10
	headerTime     = time.Minute
	// stopTime is how long requests may go on after a stop.
	stopTime = 3 * time.Second
)

// Serve runs a server on a port until ctx ends, and returns once no handler
// runs. The caller sets its Handler, IdleTimeout and MaxHeaderBytes. TLS may be nil.
func Serve(ctx context.Context, env *component.Env, port *tcp.Server, tls secure.Server, server *http.Server) error {
	var listener net.Listener = port
	switch {
	case tls != nil:
		listener = tls.Listener(port)
	case server.IdleTimeout < 0 || server.IdleTimeout > parkAfter:
		listener, server.IdleTimeout = newLot(port, server.IdleTimeout), parkAfter
	}
	var conns sync.WaitGroup
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateIdle:
			if c, ok := conn.(*parkable); ok {
				c.answered.Store(true)
			}
		case http.StateNew:
			conns.Add(1)
		case http.StateClosed, http.StateHijacked:
			conns.Done()
		}
	}
	server.ReadHeaderTimeout, server.ReadTimeout, server.WriteTimeout = headerTime, intake.RequestTime, 2*intake.RequestTime
	server.ErrorLog = log.New(warnings{env}, "", 0)
	defer context.AfterFunc(ctx, func() {
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close() // Those senders have no answer, and will send again.
		}
	})()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	conns.Wait()
	return nil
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
