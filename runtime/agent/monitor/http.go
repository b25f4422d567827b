package monitor

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/ports"
)

const index = `<a href="metrics">metrics</a> <a href="metrics/prometheus">for Prometheus</a> <a href="health">health</a> <a href="status">status</a>
`

func serve(status func() agent.Status, env *component.Env, s settings) (io.Closer, error) {
	port, err := s.port()
	if err != nil {
		return nil, err
	}
	listener, origin, err := ports.ListenTCP(net.JoinHostPort(s.text("bind", ""), strconv.FormatInt(port, 10)))
	if err != nil {
		return nil, err
	}
	env.Log.Info("serving metrics", "address", listener.Addr().String())
	server := &http.Server{
		Handler: handler(status), MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(env.Log.Handler(), slog.LevelDebug),
	}
	return startServer(server, listener, origin), nil
}

func handler(status func() agent.Status) http.HandlerFunc {
	// A failed write means that the client has gone.
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodTrace || r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		as := func(contentType string) { w.Header().Set("Content-Type", contentType+";charset=utf-8") }
		switch as("text/plain"); strings.ToLower(r.URL.Path) {
		case "/":
			as("text/html")
			fmt.Fprint(w, index)
		case "/metrics":
			as("application/json")
			_ = json.NewEncoder(w).Encode(flumeMetrics(status()))
		case "/metrics/prometheus":
			as("text/plain;version=0.0.4")
			writePrometheus(w, status())
		case "/status":
			as("application/json")
			_ = json.NewEncoder(w).Encode(status())
		case "/health/alive":
			fmt.Fprintln(w, "alive")
		case "/health", "/health/delivering":
			writeHealth(w, status())
		default:
			http.NotFound(w, r)
		}
	}
}

func writeHealth(w http.ResponseWriter, status agent.Status) {
	switch {
	case len(status.Stuck) > 0:
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintf(w, "alive, but not delivering\n%s\n", strings.Join(status.Stuck, "\n"))
	case status.Stopping:
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintln(w, "stopping")
	default:
		fmt.Fprintln(w, "delivering")
		for _, c := range status.Components {
			if c.Trouble != "" {
				fmt.Fprintf(w, "%s %s is failing, and its group goes on without it: %s\n", c.Kind, c.Name, c.Trouble)
			}
		}
	}
}
