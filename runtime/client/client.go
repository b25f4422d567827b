// Package client sends events to the avro or thrift source of an agent, be it
// flumec's or Flume's. It is the counterpart of Flume's Java SDK.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/rpc/deflate"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// Errors that a call's error may wrap.
var (
	// ErrRefused says that a source answered, and did not take the events. Most
	// often its channel is full, and it is worth trying again later.
	ErrRefused = rpcclient.ErrRefused
	// ErrClosed says that the call came after Close.
	ErrClosed = errors.New("the client is closed")
)

// Event is a body and its headers.
type Event struct {
	Headers map[string]string
	Body    []byte
}

// Strategy is how a client chooses among hosts.
type Strategy uint8

// The strategies. With each, a call that fails on one host goes on to the next.
const (
	Failover   = Strategy(rpcclient.Failover)   // Stay with a host until it fails.
	RoundRobin = Strategy(rpcclient.RoundRobin) // Take the next host for each request.
	Random     = Strategy(rpcclient.Random)     // Take any host for each request.
)

// Protocol is the kind of source that a client sends to.
type Protocol uint8

// The protocols.
const (
	Avro Protocol = iota
	ThriftCompact
	ThriftBinary
)

// Config describes a client. Only Hosts is required.
type Config struct {
	// Hosts are the sources, each as host:port.
	Hosts    []string
	Strategy Strategy
	// MaxAttempts is how many hosts one request may try. The default is all of them.
	MaxAttempts int
	// MaxBackoff, if set, makes RoundRobin and Random rest a host that failed: for
	// 2 s, then twice as long each time, up to this.
	MaxBackoff time.Duration

	Protocol Protocol
	// BatchSize is the most events in one request. The default is 100.
	BatchSize int
	// ConnectTimeout and RequestTimeout apply to each attempt. Both default to 20 s.
	ConnectTimeout, RequestTimeout time.Duration
	// Deflate, from 1 to 9, compresses Avro at that level. The source must expect it.
	Deflate int
	// TLS, if set, secures each connection. See WithTLS.
	TLS Handshaker
}

// Handshaker secures a connection to a host, which has no port.
type Handshaker interface {
	Handshake(ctx context.Context, conn net.Conn, host string) (net.Conn, error)
}

// WithTLS returns a Handshaker that follows config. Unlike Flume's SDK, it checks
// the host's name unless config says otherwise.
func WithTLS(config *tls.Config) Handshaker { return goTLS{config} }

type goTLS struct{ config *tls.Config }

func (g goTLS) Handshake(ctx context.Context, conn net.Conn, host string) (net.Conn, error) {
	config := cmp.Or(g.config.Clone(), &tls.Config{})
	config.ServerName = cmp.Or(config.ServerName, host)
	secured := tls.Client(conn, config)
	return secured, secured.HandshakeContext(ctx)
}

// Client sends events. It connects when it needs to, also after a failure. It is
// safe for concurrent use, and sends one request at a time.
type Client struct {
	batchSize int
	turn      chan struct{} // held during a request
	rpc       *rpcclient.Client
}

// New checks a configuration, and returns its client.
func New(c Config) (*Client, error) {
	switch {
	case len(c.Hosts) == 0:
		return nil, errors.New("a client needs at least one host")
	case c.Strategy > Random || c.Protocol > ThriftBinary:
		return nil, errors.New("unknown strategy or protocol")
	case c.BatchSize < 0 || c.ConnectTimeout < 0 || c.RequestTimeout < 0:
		return nil, errors.New("the batch size and the timeouts cannot be negative")
	case c.Deflate < 0 || c.Deflate > 9 || c.Deflate > 0 && c.Protocol != Avro:
		return nil, errors.New("only Avro can be compressed, at a level from 1 to 9")
	}
	for _, address := range c.Hosts {
		if err := rpc.CheckAddress(address); err != nil {
			return nil, err
		}
	}
	const timeout = 20 * time.Second
	transport := rpcclient.Transport{
		NewCaller: avrorpc.NewCaller, TLS: c.TLS,
		ConnectTimeout: cmp.Or(c.ConnectTimeout, timeout), RequestTimeout: cmp.Or(c.RequestTimeout, timeout),
	}
	switch {
	case c.Protocol == ThriftCompact:
		transport.NewCaller = thrift.NewCompactCaller
	case c.Protocol == ThriftBinary:
		transport.NewCaller = thrift.NewBinaryCaller
	case c.Deflate > 0:
		transport.Compression = deflate.New(deflate.Config{Level: c.Deflate})
	}
	choice := rpcclient.Choice{Hosts: c.Hosts, Strategy: rpcclient.Strategy(c.Strategy), Attempts: c.MaxAttempts, MaxBackoff: c.MaxBackoff}
	return &Client{cmp.Or(c.BatchSize, 100), make(chan struct{}, 1), rpcclient.New(choice, transport)}, nil
}

// Append returns nil once a source has the event. After an error, one may have
// it all the same, so sending it again can repeat it.
func (c *Client) Append(ctx context.Context, e Event) error {
	return c.send(ctx, convert([]Event{e}), true)
}

// AppendBatch sends events in order, in requests of at most BatchSize, each of
// which a source takes whole or not at all. It returns how many are known to have
// arrived, which is all of them unless there is an error.
func (c *Client) AppendBatch(ctx context.Context, events []Event) (sent int, err error) {
	for chunk := range slices.Chunk(events, c.batchSize) {
		for rest := convert(chunk); len(rest) > 0; {
			n, _ := rpcclient.Fit(rest)
			if err := c.send(ctx, rest[:n], false); err != nil {
				return sent, err
			}
			rest, sent = rest[n:], sent+n
		}
	}
	return sent, nil
}

func convert(events []Event) []event.Event {
	b := event.Of(make([]event.Event, 0, len(events))...)
	for _, e := range events {
		headers := b.NewHeaders(len(e.Headers))
		for name, value := range e.Headers {
			headers = append(headers, event.Header{Name: name, Value: b.Use(copy(b.Spare(len(value)), value))})
		}
		// In one order, equal headers are equal bytes, which a source can share.
		slices.SortFunc(headers, func(a, b event.Header) int { return cmp.Compare(a.Name, b.Name) })
		b.Add(headers, e.Body)
	}
	return b.Events
}

func (c *Client) send(ctx context.Context, events []event.Event, single bool) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.rpc == nil {
		return ErrClosed
	}
	return c.rpc.Send(ctx, rpcclient.Request{Events: events, Single: single})
}

// Close waits for the request in flight, and ends the connections. The client
// keeps no events, so there is nothing to flush.
func (c *Client) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.rpc != nil {
		c.rpc.Close()
		c.rpc = nil
	}
}
