package httpsink

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/post"
	"github.com/flumec/flumec/runtime/sink/httpsink/https"
)

// server answers each body with the status that it names, and no text.
type server struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

func newServer(t *testing.T) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		if status, err := strconv.Atoi(string(body)); err != nil {
			<-r.Context().Done()
		} else {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func (s *server) got() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.bodies, " ")
}

func usual(endpoint string) Config {
	return Config{
		Endpoint: endpoint, ConnectTimeout: time.Minute, RequestTimeout: time.Minute, DefaultRollback: true,
		Rollback: []Rule{{"2XX", false}}, IncrementMetrics: []Rule{{"2XX", true}},
	}
}

func TestRulesAndTheRetryLimit(t *testing.T) {
	s := newServer(t)
	s.Start()
	c := usual(s.URL)
	c.Rollback, c.Backoff, c.MaxRetries = append(c.Rollback, Rule{"400", true}, Rule{"4XX", false}), []Rule{{"400", true}}, new(2)
	f := (&agenttest.Flow{Sink: New(c)}).Start(t)
	f.Put(agenttest.Lines("200", "404", "400", "", "302", "204")...)
	f.Drained()
	if got, want := s.got(), "200 404 400 400 400 302 302 302 204"; got != want {
		t.Errorf("posted %s, want %s", got, want)
	}
	for name, want := range map[string]int64{"StatusSuccessCount": 2, "EventDroppedByRuleCount": 1, "EventSetAsideCount": 3} {
		if got := f.Metric("k1", name); got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}

func TestAnOutageSetsNothingAside(t *testing.T) {
	for body, reason := range map[string]string{"503": "answered 503", "silence": "no answer within 50ms"} {
		s := newServer(t)
		s.Start()
		c := usual(s.URL + "/?token=hidden")
		if c.MaxRetries = new(0); body == "silence" {
			c.RequestTimeout = 50 * time.Millisecond
		}
		f := (&agenttest.Flow{Sink: New(c)}).Start(t)
		f.Put(agenttest.Lines(body)...)
		f.WaitLog(reason)
		left := f.Channel.Len()
		f.Abort()
		if left != 1 || strings.Contains(f.Log(), "hidden") {
			t.Errorf("%s: %d events are left, and the log is\n%s", body, left, f.Log())
		}
	}
}

func TestABackoffAfterACommitPauses(t *testing.T) {
	s := newServer(t)
	s.Start()
	c := usual(s.URL)
	c.Backoff = []Rule{{"202", true}}
	f, began := (&agenttest.Flow{Sink: New(c)}).Start(t), time.Now()
	f.Put(agenttest.Lines("202", "200")...)
	if f.Drained(); time.Since(began) < pauseStep {
		t.Errorf("both were posted within %v", time.Since(began))
	}
}

func TestHTTPSChecksTheHostName(t *testing.T) {
	set := certs.New(t)
	for _, identity := range []certs.Identity{set.Server, set.Issue(t, &x509.Certificate{DNSNames: []string{"other.test"}})} {
		s := newServer(t)
		s.TLS = &tls.Config{Certificates: []tls.Certificate{identity.TLS}}
		s.StartTLS()
		c := usual(s.URL)
		c.TLS = https.New(https.Config{})
		f := (&agenttest.Flow{Sink: New(c), Options: agent.Options{Properties: component.Properties{"javax.net.ssl.trustStore": set.Trust.JKS}}}).Start(t)
		if f.Put(agenttest.Lines("200")...); identity.PEM == set.Server.PEM {
			f.Drained()
		} else {
			f.WaitLog("cannot validate certificate for 127.0.0.1")
		}
	}
}

func TestAHeaderCannotBeSplit(t *testing.T) {
	c := usual("http://127.0.0.1:1")
	c.Accept = "text/plain\r\nX-Forged: 1"
	if err := (&agenttest.Flow{Sink: New(c)}).TryStart(t); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("the error is %v", err)
	}
}

// defaults is a file with no rule.
func defaults(endpoint string) Config {
	return Config{Endpoint: endpoint, ConnectTimeout: time.Minute, RequestTimeout: time.Minute, DefaultRollback: true, DefaultBackoff: true}
}

func TestWhatFollowsAReply(t *testing.T) {
	lax := Config{Rollback: []Rule{{"4XX", false}, {"503", false}}}
	strict := defaults("")
	strict.Rollback = []Rule{{"202", true}}
	for _, c := range []struct {
		config            Config
		status            int
		text              string
		rollback, backoff bool
	}{
		{defaults(""), 200, "", false, false},
		{defaults(""), 204, "", false, false},
		{defaults(""), 400, "bad", true, true},
		{strict, 202, "", true, false},
		{lax, 429, "", true, true},
		{lax, 500, "", true, true},
		{lax, 503, "", true, true},
		{lax, 503, "go away", false, false},
		{lax, 404, "", false, false},
	} {
		h := &httpSink{config: c.config}
		rollback, backoff := h.choose(post.Reply{Status: c.status, Body: []byte(c.text)})
		if rollback != c.rollback || backoff != c.backoff {
			t.Errorf("%d %q: rollback is %v and backoff is %v", c.status, c.text, rollback, backoff)
		}
	}
}

// deliver posts one event, which s must get.
func deliver(t *testing.T, c Config, properties component.Properties, s *server) {
	t.Helper()
	f := (&agenttest.Flow{Sink: New(c), Options: agent.Options{Properties: properties}}).Start(t)
	f.Put(agenttest.Lines("200")...)
	f.Drained()
	if s.got() != "200" {
		t.Errorf("the server got %q", s.got())
	}
}

func newTLSServer(t *testing.T) (s *server, truststore string) {
	set := certs.New(t)
	s = newServer(t)
	s.TLS = &tls.Config{Certificates: []tls.Certificate{set.Server.TLS}}
	s.StartTLS()
	return s, set.Trust.JKS
}

func TestARedirectToHTTPS(t *testing.T) {
	s, truststore := newTLSServer(t)
	front := httptest.NewServer(http.RedirectHandler(s.URL, http.StatusPermanentRedirect))
	defer front.Close()
	deliver(t, defaults(front.URL), component.Properties{"javax.net.ssl.trustStore": truststore}, s)
}

func through(proxy *httptest.Server, scheme string) component.Properties {
	host, port, _ := strings.Cut(proxy.Listener.Addr().String(), ":")
	return component.Properties{scheme + ".proxyHost": host, scheme + ".proxyPort": port, "http.nonProxyHosts": ""}
}

func TestHTTPGoesThroughItsProxy(t *testing.T) {
	origin, proxy := newServer(t), newServer(t)
	origin.Start()
	proxy.Start()
	deliver(t, defaults(origin.URL), through(proxy.Server, "http"), proxy)
}

func TestHTTPSGoesThroughItsProxy(t *testing.T) {
	s, truststore := newTLSServer(t)
	var tunnels atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		far, err := net.Dial("tcp", s.Listener.Addr().String())
		if err != nil {
			return
		}
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_, _ = far.Close(), near.Close()
	}))
	defer proxy.Close()
	c := defaults(s.URL)
	c.TLS = https.New(https.Config{})
	properties := through(proxy, "https")
	properties["javax.net.ssl.trustStore"] = truststore
	deliver(t, c, properties, s)
	if tunnels.Load() == 0 {
		t.Error("the event went past the proxy")
	}
}
