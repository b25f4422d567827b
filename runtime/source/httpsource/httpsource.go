package httpsource

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/net/web"
	"github.com/flumec/flumec/runtime/source"
)

type httpSource struct {
	*tcp.Server
	config  Config
	env     *component.Env
	intake  *intake.Intake
	maxBody int
	faults  *atomic.Int64
}

// New returns an http source.
func New(c Config) source.Source { return &httpSource{config: c, maxBody: intake.MaxMessage} }

// Wants implements handover.Claimant.
func (h *httpSource) Wants() []handover.Want {
	return ports.WantTCP(h.config.Bind, h.config.Port, handover.NoProtocol)
}

func (h *httpSource) Open(env *component.Env, out source.Output) (err error) {
	c := h.config
	if c.TLS != nil {
		if err := c.TLS.Load(env.Properties); err != nil {
			return err
		}
	}
	if limiter, ok := c.Handler.(handler.Limiter); ok {
		h.maxBody = limiter.MaxBody()
	}
	h.env, h.intake, h.faults = env, intake.New(env, out), env.Counter("GenericProcessingFail")
	h.Server, err = tcp.Listen(env, c.Bind, c.Port)
	return err
}

func (h *httpSource) Run(ctx context.Context) error {
	server := &http.Server{Handler: h, IdleTimeout: h.config.IdleTimeout, MaxHeaderBytes: h.config.RequestHeaderSize}
	if server.IdleTimeout == 0 {
		server.IdleTimeout = -1 // To package http, 0 means the time for a request.
	}
	return web.Serve(ctx, h.env, h.Server, h.config.TLS, server)
}

func (h *httpSource) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := http.StatusNotImplemented
	switch r.Method {
	case http.MethodPost, http.MethodGet, http.MethodHead:
		if status, err := h.take(r); err != nil {
			http.Error(w, err.Error(), status)
		}
		return
	case http.MethodOptions, http.MethodTrace:
		status = http.StatusForbidden
	case http.MethodPut, http.MethodDelete:
		status = http.StatusMethodNotAllowed
	}
	w.Header().Set("Allow", "POST, GET, HEAD")
	http.Error(w, "send events with POST", status)
}

// take stores a request's events, or returns what to tell the sender.
func (h *httpSource) take(r *http.Request) (status int, err error) {
	m := h.intake.NewMessage()
	defer m.Release()
	if h.mustUnzip(r) {
		unzipped, err := gzip.NewReader(r.Body)
		if err != nil {
			err = fmt.Errorf("the body is not the gzip that Content-Encoding says: %w", err)
			h.intake.Refused(r.RemoteAddr, err)
			return http.StatusBadRequest, err
		}
		// The server still needs the request as it came, to finish reading it.
		r = r.WithContext(r.Context())
		r.Body = unzipped
	}
	if status, err := web.ReadBody(r, m, h.maxBody); err != nil {
		h.intake.Refused(r.RemoteAddr, err)
		return status, err
	}
	body, b := m.Finish()
	if err := h.config.Handler.Handle(r, body, b); err != nil {
		if refusal, ok := errors.AsType[*handler.Refusal](err); ok && refusal.Status >= 400 && refusal.Status <= 599 {
			h.intake.Refused(r.RemoteAddr, err)
			return refusal.Status, refusal
		}
		h.faults.Add(1)
		h.env.Warn("the handler failed", component.Err(err))
		return http.StatusInternalServerError, errors.New("the handler failed; the agent's log says why")
	}
	return http.StatusServiceUnavailable, h.intake.Store(context.WithoutCancel(r.Context()), m.Take(), false)
}

func (h *httpSource) mustUnzip(r *http.Request) bool {
	unzipper, ok := h.config.Handler.(handler.Unzipper)
	return ok && unzipper.Unzips() && strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip")
}
