package rpcclient

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

// Strategy is how a client chooses among hosts.
type Strategy uint8

// The strategies.
const (
	Failover   Strategy = iota // Stay with a host until it fails, then take the next.
	RoundRobin                 // Take the next host for each call.
	Random                     // Take any host for each call.
)

const (
	firstRest = 2 * time.Second
	// splitSize is where a request ends early, well below what any source refuses.
	splitSize = 8 << 20
)

// Choice says where to send.
type Choice struct {
	Hosts    []string // host:port; at least one
	Strategy Strategy
	// Attempts is how many hosts one call may try. The default is all, once each.
	Attempts int
	// MaxBackoff, if above 0, makes a balancing client rest a host that failed:
	// for 2 s, then twice as long each time, up to this.
	MaxBackoff time.Duration
}

// Client sends to one of several hosts. It is not safe for concurrent use.
type Client struct {
	choice Choice
	hosts  []*host
	next   int
}

type host struct {
	link
	rest      time.Duration
	restUntil time.Time
}

// New returns a client, which connects when it first needs to.
func New(choice Choice, transport Transport) *Client {
	c := &Client{choice: choice}
	for _, address := range choice.Hosts {
		c.hosts = append(c.hosts, &host{link: link{Transport: &transport, address: address}})
	}
	if choice.Attempts < 1 {
		c.choice.Attempts = len(c.hosts)
	}
	return c
}

// Send returns nil once a host has the events.
func (c *Client) Send(ctx context.Context, request Request) error {
	if c.choice.Strategy == Random {
		rand.Shuffle(len(c.hosts), func(i, j int) { c.hosts[i], c.hosts[j] = c.hosts[j], c.hosts[i] })
	}
	var failures []error
	now := time.Now()
	for range c.choice.Attempts {
		h := c.hosts[c.next]
		if !now.Before(h.restUntil) {
			err := h.call(ctx, request)
			if err == nil {
				if h.rest = 0; c.choice.Strategy != Failover {
					c.next = (c.next + 1) % len(c.hosts)
				}
				return nil
			}
			if failures = append(failures, err); ctx.Err() != nil {
				break
			}
			if c.choice.Strategy != Failover {
				h.rest = min(max(2*h.rest, firstRest), c.choice.MaxBackoff)
				h.restUntil = time.Now().Add(h.rest)
			}
		}
		c.next = (c.next + 1) % len(c.hosts)
	}
	if failures == nil {
		return errors.New("every host is resting after a failure")
	}
	return errors.Join(failures...)
}

// Probe connects to every host, and sends nothing.
func (c *Client) Probe(ctx context.Context) (err error) {
	for _, h := range c.hosts {
		err = errors.Join(err, h.open(ctx))
	}
	return err
}

// Close ends the connections. The client may be used again.
func (c *Client) Close() {
	for _, h := range c.hosts {
		h.close()
	}
}

// Fit returns how many events, from the first, make a request of modest size,
// and a bound on that size. An event that is large by itself comes alone.
func Fit(events []event.Event) (n, size int) {
	const overhead = 20 // for the lengths and tags of an event or a header
	var headers int
	for i := range events {
		e := &events[i]
		if i == 0 || !event.SameHeaders(e.Headers, events[i-1].Headers) {
			headers = 0
			for _, h := range e.Headers {
				headers += overhead + len(h.Name) + len(h.Value)
			}
		}
		more := overhead + headers + len(e.Body)
		if i > 0 && size+more > splitSize {
			return i, size
		}
		size += more
	}
	return len(events), size
}
