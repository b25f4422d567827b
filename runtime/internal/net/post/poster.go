// Package post sends events in HTTP requests. A Poster makes one request, and a Sender
// delivers a batch by as many as it takes.
package post

import (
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

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/contentencoding"
	"github.com/flumec/flumec/runtime/value/httpheader"
)

const (
	// maxReply is how much of a reply is read. After a longer one its connection is closed.
	maxReply       = 64 << 10
	maxReplyHeader = 1 << 20
)

// Settings say where and how a Poster posts.
type Settings struct {
	Endpoint                       string
	TLS                            TLS // for an https endpoint
	ConnectTimeout, RequestTimeout time.Duration
	Headers                        []Header                 // Of two with one name, the later counts.
	Compression                    contentencoding.Encoding // or nil
}

// TLS holds the settings for an https endpoint.
type TLS interface {
	Load(properties component.Properties) error
	For(host string) *tls.Config
}

// Header is one that every request has.
type Header struct{ Name, Value string }

// Poster makes requests. Its errors name the host alone, as a URL may hold a secret.
type Poster struct {
	url        *url.URL
	host       string
	header     http.Header
	timeout    time.Duration
	connect    time.Duration
	properties component.Properties
	proxies    map[string]*url.URL // by scheme; nil for none

	compression contentencoding.Encoding
	notBefore   time.Time // as Retry-After has asked

	plain  *http.Transport
	secure *http.Transport // nil until an http endpoint redirects to https
}

// NewPoster checks the settings and loads those of TLS. It does not connect.
func NewPoster(c Settings, env *component.Env) (*Poster, error) {
	u, err := url.Parse(c.Endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("endpoint must be a URL that begins with http:// or https://")
	}
	p := &Poster{
		url: u, host: u.Host, timeout: c.RequestTimeout, connect: c.ConnectTimeout, compression: c.Compression,
		properties: env.Properties, proxies: map[string]*url.URL{}, header: http.Header{},
	}
	if password, ok := u.User.Password(); ok {
		(&http.Request{Header: p.header}).SetBasicAuth(u.User.Username(), password)
	}
	for _, h := range c.Headers {
		if err := httpheader.Check(h.Name, h.Value); err != nil {
			return nil, err
		}
		// A secret that comes from a file often ends in a line feed.
		p.header.Set(h.Name, strings.TrimSpace(h.Value))
	}
	if c.Compression != nil {
		p.header.Set("Content-Encoding", c.Compression.Name())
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

func (p *Poster) newTransport(scheme string, config *tls.Config) *http.Transport {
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

func (p *Poster) transportFor(u *url.URL) (*http.Transport, error) {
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

// Close ends the connections.
func (p *Poster) Close() {
	p.plain.CloseIdleConnections()
	if p.secure != nil {
		p.secure.CloseIdleConnections()
	}
}

// Probe connects, to the proxy if there is one. It makes no request, since any might have an effect.
func (p *Poster) Probe(ctx context.Context) error {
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

// Host returns the server's name and port.
func (p *Poster) Host() string { return p.host }

// Post sends a body, and follows the redirects that are safe. It keeps nothing of the body.
func (p *Poster) Post(ctx context.Context, body []byte) (Reply, error) {
	// To fail is better than to sleep: another sink can take over, and a stop need not wait.
	if time.Now().Before(p.notBefore) {
		return Reply{}, fmt.Errorf("%s has asked for no request before %s, by Retry-After", p.host, p.notBefore.Format(time.TimeOnly))
	}
	if p.compression != nil {
		packed, err := p.compression.Compress(body)
		if err != nil {
			return Reply{}, err
		}
		body = packed
	}
	target := p.url
	for range maxRedirects {
		r, err := p.postTo(ctx, target, body)
		if err != nil {
			return Reply{}, fmt.Errorf("posting to %s: %w", target.Host, err)
		}
		target = redirect(target, r)
		if target == nil {
			// After a refusal, a pause would break off each search for the event at fault.
			if r.Verdict() == Outage {
				p.notBefore = time.Now().Add(r.retryAfter)
			}
			return r, nil
		}
	}
	return Reply{}, fmt.Errorf("%s redirects %d times in a row", p.host, maxRedirects)
}

func (p *Poster) postTo(ctx context.Context, target *url.URL, body []byte) (Reply, error) {
	transport, err := p.transportFor(target)
	if err != nil {
		return Reply{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(p.connect+p.timeout, func() { cancel(fmt.Errorf("no answer within %v", p.timeout)) })
	lent := &loan{body: body, timer: timer, timeout: p.timeout}
	defer lent.end()
	request := &http.Request{
		Method: http.MethodPost, URL: target, Host: p.header.Get("Host"), Header: p.header,
		ContentLength: int64(len(body)), GetBody: lent.open,
	}
	request.Body, _ = lent.open()

	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	// The status decides, so a reply that breaks off after it is no failure.
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return Reply{
		Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Body: text,
		location: response.Header.Get("Location"), retryAfter: retryAfter(response.Header, time.Now()),
	}, nil
}
