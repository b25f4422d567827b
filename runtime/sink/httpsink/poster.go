package httpsink

import (
	"bytes"
	"context"
	"crypto/tls"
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

// poster makes requests. Its errors name the host alone, as a URL may hold a secret.
type poster struct {
	url        *url.URL
	host       string
	header     http.Header
	timeout    time.Duration
	connect    time.Duration
	properties component.Properties
	proxies    map[string]*url.URL // by scheme; nil for none

	plain  *http.Transport
	secure *http.Transport // nil until an http endpoint redirects to https
}

// reply is what the server answered.
type reply struct {
	status   int
	excerpt  []byte // the start of the body
	location string
}

func newPoster(c Config, env *component.Env) (*poster, error) {
	u, err := url.Parse(c.Endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("endpoint must be a URL that begins with http:// or https://")
	}
	if strings.ContainsFunc(c.ContentType+c.Accept, unicode.IsControl) {
		return nil, errors.New("contentTypeHeader and acceptHeader cannot hold a line break or another control character")
	}
	p := &poster{
		url: u, host: u.Host, timeout: c.RequestTimeout, connect: c.ConnectTimeout,
		properties: env.Properties, proxies: map[string]*url.URL{},
		header: http.Header{"Content-Type": {c.ContentType}, "Accept": {c.Accept}},
	}
	if password, ok := u.User.Password(); ok {
		(&http.Request{Header: p.header}).SetBasicAuth(u.User.Username(), password)
	}
	for _, scheme := range []string{"http", "https"} {
		p.proxies[scheme], err = proxyFor(env.Properties, scheme, u.Hostname())
		if err != nil {
			return nil, err
		}
	}
	p.plain = p.newTransport("http", nil)
	if u.Scheme == "https" {
		if err := c.TLS.Load(env.Properties); err != nil {
			return nil, err
		}
		p.secure = p.newTransport("https", c.TLS.For(u.Hostname()))
	}
	return p, nil
}

func (p *poster) newTransport(scheme string, config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyURL(p.proxies[scheme]),
		DialContext:            (&net.Dialer{Timeout: p.connect}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    p.connect,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxReplyHeader,
		IdleConnTimeout:        4 * time.Second,
	}
}

func (p *poster) transportFor(u *url.URL) (*http.Transport, error) {
	if u.Scheme == "http" {
		return p.plain, nil
	}
	if p.secure == nil {
		config, err := upgradeTLS(p.properties)
		if err != nil {
			return nil, fmt.Errorf("following a redirect to https: %w", err)
		}
		p.secure = p.newTransport("https", config)
	}
	return p.secure, nil
}

func (p *poster) close() {
	p.plain.CloseIdleConnections()
	if p.secure != nil {
		p.secure.CloseIdleConnections()
	}
}

// probe connects, to the proxy if there is one. It makes no request, since any might have an effect.
func (p *poster) probe(ctx context.Context) error {
	dialer := &net.Dialer{Timeout: p.connect}
	dial := dialer.DialContext
	address := net.JoinHostPort(p.url.Hostname(), portOf(p.url))
	if proxy := p.proxies[p.url.Scheme]; proxy != nil {
		address = proxy.Host
	} else if p.url.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: dialer, Config: p.secure.TLSClientConfig}).DialContext
	}
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", address, err)
	}
	return conn.Close()
}

// post sends a body, and follows the redirects that are safe.
func (p *poster) post(ctx context.Context, body []byte) (reply, error) {
	// The transport may still be reading the body after it has a reply, and by then
	// the event's memory may be another's.
	body = bytes.Clone(body)
	target := p.url
	for range maxRedirects {
		r, err := p.postTo(ctx, target, body)
		if err != nil {
			return reply{}, fmt.Errorf("posting to %s: %w", target.Host, err)
		}
		target = redirect(target, r)
		if target == nil {
			return r, nil
		}
	}
	return reply{}, fmt.Errorf("%s redirects %d times in a row", p.host, maxRedirects)
}

func (p *poster) postTo(ctx context.Context, target *url.URL, body []byte) (reply, error) {
	transport, err := p.transportFor(target)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Each piece of the body that is taken winds the timer again.
	timer := time.AfterFunc(p.connect+p.timeout, func() { cancel(fmt.Errorf("no answer within %v", p.timeout)) })
	defer timer.Stop()
	open := func() (io.ReadCloser, error) {
		return io.NopCloser(watched{bytes.NewReader(body), timer, p.timeout}), nil
	}
	request := &http.Request{Method: http.MethodPost, URL: target, Header: p.header, ContentLength: int64(len(body)), GetBody: open}
	request.Body, _ = open()

	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	// The status decides, so a reply that breaks off after it is no failure.
	excerpt, _ := io.ReadAll(io.LimitReader(response.Body, maxExcerpt))
	_, _ = io.CopyN(io.Discard, response.Body, maxDrain)
	return reply{response.StatusCode, bytes.TrimSpace(excerpt), response.Header.Get("Location")}, nil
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
