package rpcclient

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/sink"
)

// Sink is an avro or a thrift sink. Fill in the exported fields.
type Sink struct {
	Destination rpc.Destination
	Choice      Choice    // The default host is the destination's.
	Transport   Transport // TLS, the times and Count are supplied.
	TLS         secure.Client
	// MaxRequest is the most bytes that a source of this kind takes at once.
	MaxRequest int

	client  *Client
	sent    []*sink.Batch // whole, since the last Flush
	origins []sink.Origin // of the last request, for their memory
}

// Open implements sink.Sink.
func (s *Sink) Open(env sink.Env) error {
	d, t := s.Destination, s.Transport
	if len(s.Choice.Hosts) == 0 {
		s.Choice.Hosts = []string{net.JoinHostPort(strings.Trim(d.Hostname, "[]"), strconv.Itoa(d.Port))}
	}
	for _, address := range s.Choice.Hosts {
		if err := rpc.CheckAddress(address); err != nil {
			return err
		}
	}
	if s.TLS != nil {
		if err := s.TLS.Load(env.Properties); err != nil {
			return err
		}
		t.TLS = s.TLS
	}
	if t.Authenticator != nil {
		if err := t.Authenticator.Load(env.Properties); err != nil {
			return err
		}
	}
	counters := [...]*atomic.Int64{
		Created: env.Counter("ConnectionCreatedCount"),
		Closed:  env.Counter("ConnectionClosedCount"),
		Failed:  env.Counter("ConnectionFailedCount"),
	}
	t.Count = func(c Change) { counters[c].Add(1) }
	t.ConnectTimeout, t.RequestTimeout, t.ResetInterval = d.ConnectTimeout, d.RequestTimeout, d.ResetInterval
	s.client = New(s.Choice, t)
	return nil
}

// Probe implements component.Prober.
func (s *Sink) Probe(ctx context.Context) error { return s.client.Probe(ctx) }

// BatchSize implements sink.Sink.
func (s *Sink) BatchSize() int { return s.Destination.BatchSize }

// Write returns once the source has the batch. If it fails, what the source has
// acknowledged in this transaction is settled, and so is not sent again.
func (s *Sink) Write(ctx context.Context, b *sink.Batch) error {
	for done := 0; done < len(b.Events); {
		n, size := Fit(b.Events[done:])
		if size > s.MaxRequest {
			b.Reject(done, fmt.Errorf("the event is about %d bytes, and a source takes at most %d", size, s.MaxRequest))
			done += n
			continue
		}
		request := requestOf(b, done, done+n, s.origins)
		s.origins = request.Origins
		if err := s.client.Send(ctx, request); err != nil {
			for _, earlier := range s.sent {
				settle(earlier, len(earlier.Events))
			}
			settle(b, done)
			s.sent = s.sent[:0]
			return err
		}
		done += len(request.Events)
	}
	s.sent = append(s.sent, b)
	return nil
}

func settle(b *sink.Batch, n int) {
	for i := range n {
		if fate, _ := b.Fate(i); fate == sink.Pending {
			b.Settle(i)
		}
	}
}

// Flush implements sink.Sink.
func (s *Sink) Flush(context.Context) error {
	s.sent = s.sent[:0]
	return nil
}

// Close implements sink.Sink.
func (s *Sink) Close(context.Context) error {
	s.client.Close()
	return nil
}
