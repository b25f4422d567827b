package httpsink

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/flumec/flumec/runtime/component"
)

const (
	maxExcerpt = 200
	// maxDrain is how much of a reply is read so that its connection can be used again.
	maxDrain       = 64 << 10
	maxReplyHeader = 1 << 20
)

// poster makes requests. It follows no redirect, since that would turn the POST
// into a GET with no event. Its errors name the host alone, as a URL may hold a secret.
type poster struct {
	url       *url.URL
	host      string
	header    http.Header
	timeout   time.Duration
	connect   time.Duration
	transport *http.Transport
}

func newPoster(c Config, env *component.Env) (*poster, error) {
	u, err := url.Parse(c.Endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("endpoint must be a URL that begins with http:// or https://")
	}
	if strings.ContainsFunc(c.ContentType+c.Accept, unicode.IsControl) {
		return nil, errors.New("contentTypeHeader and acceptHeader cannot hold a line break or another control character")
	}
	if key := u.Scheme + ".proxyHost"; env.Properties[key] != "" {
		env.Log.Warn("the sink connects directly, and does not use " + key)
	}
	dialer := &net.Dialer{Timeout: c.ConnectTimeout}
	p := &poster{
		url: u, host: u.Host, timeout: c.RequestTimeout, connect: c.ConnectTimeout,
		header:    http.Header{"Content-Type": {c.ContentType}, "Accept": {c.Accept}},
		transport: &http.Transport{DialContext: dialer.DialContext, DisableCompression: true, MaxResponseHeaderBytes: maxReplyHeader, IdleConnTimeout: 4 * time.Second},
	}
	if password, ok := u.User.Password(); ok {
		(&http.Request{Header: p.header}).SetBasicAuth(u.User.Username(), password)
	}
	if u.Scheme == "http" {
		return p, nil
	}
	p.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, c.ConnectTimeout)
		defer cancel()
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return c.TLS.Handshake(ctx, conn, u.Hostname())
	}
	return p, c.TLS.Load(env.Properties)
}

// probe connects, and makes no request, since any might have an effect.
func (p *poster) probe(ctx context.Context) error {
	dial := p.transport.DialContext
	if p.url.Scheme == "https" {
		dial = p.transport.DialTLSContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(p.url.Hostname(), cmp.Or(p.url.Port(), p.url.Scheme)))
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", p.host, err)
	}
	return conn.Close()
}

// post sends a body, and returns the status and the start of the reply.
func (p *poster) post(ctx context.Context, body []byte) (status int, excerpt []byte, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Each piece of the body that is taken winds the timer again.
	timer := time.AfterFunc(p.connect+p.timeout, func() { cancel(fmt.Errorf("no answer within %v", p.timeout)) })
	defer timer.Stop()
	// The transport may still be reading the body after it has a reply, and by then
	// the event's memory may be another's.
	body = bytes.Clone(body)
	open := func() (io.ReadCloser, error) {
		return io.NopCloser(watched{bytes.NewReader(body), timer, p.timeout}), nil
	}
	request := &http.Request{Method: http.MethodPost, URL: p.url, Header: p.header, ContentLength: int64(len(body)), GetBody: open}
	request.Body, _ = open()

	reply, err := p.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return 0, nil, fmt.Errorf("posting to %s: %w", p.host, err)
	}
	defer func() { _ = reply.Body.Close() }()
	// The status decides, so a reply that breaks off after it is no failure.
	excerpt, _ = io.ReadAll(io.LimitReader(reply.Body, maxExcerpt))
	_, _ = io.CopyN(io.Discard, reply.Body, maxDrain)
	return reply.StatusCode, bytes.TrimSpace(excerpt), nil
}

type watched struct {
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	return w.body.Read(p)
}
