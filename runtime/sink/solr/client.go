package solr

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

const (
	connectTimeout = 10 * time.Second
	maxReply       = 64 << 20
)

// client makes requests. It follows no redirect, so a login goes only where the morphline says.
type client struct {
	header    http.Header
	timeout   time.Duration
	transport *http.Transport
}

func newClient(c Config, properties component.Properties) (*client, error) {
	secure, err := tlsconfig.NewClient(tlsconfig.ClientSettings{
		Trust:  tlsconfig.Store{}.OrGlobalTrust(properties),
		Keys:   tlsconfig.Store{}.OrGlobalKeys(properties),
		Policy: tlsconfig.Policy{}.OrGlobal(properties),
	})
	if err != nil {
		return nil, err
	}
	dial := (&net.Dialer{Timeout: connectTimeout}).DialContext
	cl := &client{
		header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, timeout: c.RequestTimeout,
		transport: &http.Transport{DialContext: dial, DisableCompression: true, IdleConnTimeout: 20 * time.Second},
	}
	cl.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		name, _, _ := net.SplitHostPort(address)
		return secure.Handshake(ctx, conn, name)
	}
	if c.Username != "" {
		cl.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password)))
	}
	return cl, nil
}

// refusal is a reply other than 200.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.reason) }

// statusOf returns that of a refusal, or 0.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// request posts a body, or with none gets.
func (c *client) request(ctx context.Context, url string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header = c.header
	response, err := c.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return text, err
	case status == http.StatusUnauthorized && strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate"):
		return nil, &refusal{status, "the server asks for Kerberos, and this sink has only username and password"}
	default:
		var reply struct{ Error struct{ Msg string } }
		_ = json.Unmarshal(text, &reply) // Jetty and proxies answer in HTML.
		return nil, &refusal{status, fmt.Sprintf("%.500q", cmp.Or(reply.Error.Msg, string(bytes.TrimSpace(text))))}
	}
}
