package elasticsearch

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
	"github.com/flumec/flumec/runtime/sink/elasticsearch/hosts"
)

const (
	connectTimeout = 10 * time.Second
	maxReply       = 64 << 20
	// hostRest is how long a host that failed is passed over, while another works.
	hostRest = 30 * time.Second
)

var errTooLarge = errors.New("the server refuses a request of this size")

type host struct {
	*url.URL
	restUntil time.Time
}

// client makes requests. It follows no redirect, so a login goes only to the hosts of the file.
type client struct {
	hosts     []host
	turn      int
	header    http.Header
	timeout   time.Duration
	transport *http.Transport
}

func newClient(c Config, properties component.Properties) (*client, error) {
	cl := &client{
		header: http.Header{"Content-Type": {"application/x-ndjson"}}, timeout: c.RequestTimeout,
		transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
			DisableCompression: true, IdleConnTimeout: 30 * time.Second,
		},
	}
	switch login := c.ShieldUser; {
	case c.APIKey != "":
		cl.header.Set("Authorization", "ApiKey "+c.APIKey)
	case c.Username != "":
		login = c.Username + ":" + c.Password
		fallthrough
	case login != "":
		cl.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
	}

	secure := false
	for _, entry := range c.HostNames {
		u, err := hosts.Parse(entry, c.Client == "rest")
		if err != nil {
			return nil, err
		}
		if u.Scheme != "https" && c.Truststore+c.Keystore != "" {
			return nil, fmt.Errorf("a truststore or keystore is set, but %s does not begin with https://", u.Host)
		}
		cl.hosts, secure = append(cl.hosts, host{URL: u}), secure || u.Scheme == "https"
	}
	if len(cl.hosts) == 0 {
		return nil, errors.New("hostNames is empty")
	}
	if secure {
		settings, err := tlsconfig.NewClient(tlsconfig.ClientSettings{
			Trust:  tlsconfig.Store{Path: c.Truststore, Password: c.TruststorePassword}.OrGlobalTrust(properties),
			Keys:   tlsconfig.Store{Path: c.Keystore, Password: c.KeystorePassword}.OrGlobalKeys(properties),
			Policy: tlsconfig.Policy{}.OrGlobal(properties),
		})
		if err != nil {
			return nil, err
		}
		cl.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			conn, err := cl.transport.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			name, _, _ := net.SplitHostPort(address)
			return settings.Handshake(ctx, conn, name)
		}
	}
	return cl, nil
}

// bulk posts lines to the first host that takes them, and returns its reply.
func (c *client) bulk(ctx context.Context, lines []byte) ([]byte, error) {
	const path = "/_bulk?filter_path=errors,items.*.status,items.*.error.type,items.*.error.reason"
	c.turn++
	var (
		errs []error
		now  = time.Now()
	)
	for i := range c.hosts {
		h := &c.hosts[(c.turn+i)%len(c.hosts)]
		if now.Before(h.restUntil) {
			continue
		}
		reply, _, err := c.request(ctx, h.URL, http.MethodPost, path, lines)
		if err == nil || errors.Is(err, errTooLarge) {
			return reply, err
		}
		h.restUntil, errs = now.Add(hostRest), append(errs, err)
	}
	for i := range c.hosts {
		c.hosts[i].restUntil = time.Time{}
	}
	return nil, errors.Join(errs...)
}

// request fails unless the status is 200.
func (c *client) request(ctx context.Context, base *url.URL, method, path string, body []byte) (reply []byte, status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, base.String()+path, nil)
	if err != nil {
		return nil, 0, err
	}
	if r.Header, r.ContentLength = c.header, int64(len(body)); len(body) > 0 {
		lent := &loan{rest: body}
		defer lent.end()
		r.Body = io.NopCloser(lent)
	}
	response, err := c.transport.RoundTrip(r)
	if err != nil {
		if address, transport := hosts.HTTPAddress(base); transport {
			err = fmt.Errorf("%w; that looks like a transport port, so write %s", err, address)
		}
		return nil, 0, fmt.Errorf("%s: %w", base.Host, err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch status = response.StatusCode; {
	case status == http.StatusRequestEntityTooLarge:
		err = errTooLarge
	case status != http.StatusOK:
		err = fmt.Errorf("%s: %.300q", strings.ToLower(response.Status), bytes.TrimSpace(reply))
	}
	if err != nil {
		return nil, status, fmt.Errorf("%s: %w", base.Host, err)
	}
	return reply, status, nil
}

// loan lends a buffer to the transport, which may read on after it has a reply.
type loan struct {
	mu   sync.Mutex
	rest []byte
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rest = nil
}
