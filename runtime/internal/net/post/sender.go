package post

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
)

// Verdict is what a reply means for the events of its request.
type Verdict uint8

// The verdicts.
const (
	Accepted  Verdict = iota // They are delivered.
	Outage                   // They are to be sent again later.
	Refused                  // One of them may be at fault, or else the server is.
	TooLarge                 // The same, and smaller requests may do.
	Unwanted                 // One of them may be at fault. Any that fails alone is set aside, even if all do.
	Discarded                // All are set aside, and none may be sent again.
)

// ErrUnavailable is wrapped by an error of Encode that is not the event's fault.
var ErrUnavailable = errors.New("cannot encode events for now")

// Protocol is what a sink adds to a Sender.
type Protocol interface {
	// Encode appends a request for the first n of the events. If n is 0, the error says
	// why the first cannot be sent.
	Encode(dst []byte, events []event.Event) (request []byte, n int, err error)
	// Judge reads the reply to a request for these events. Unless they are accepted, it gives the reason.
	Judge(r Reply, events []event.Event) (Verdict, error)
}

// loweredFor is how long a 413 keeps requests small. The server's limit may be raised.
const loweredFor = time.Minute

// Sender delivers a sink's batches in requests of bounded size.
//
// It halves a request that is refused until the events at fault stand alone. But a server
// that has lost its table refuses every event, and none of them is at fault. So an event is
// set aside only if the server has accepted another between two refusals of it. Until then
// it is a suspect, and stays in the channel.
type Sender struct {
	poster   *Poster
	protocol Protocol
	grouped  bool

	maxBytes     int
	loweredBytes int
	loweredUntil time.Time
	// growth is the bytes of the last request for each byte of its events.
	growth  float64
	request []byte

	accepted int    // requests, ever
	unmarked []span // delivered since the last Flush, and not yet marked so
	suspects suspects

	// fruitless counts the batches in a row in which all was refused. The first mayPass of
	// them are held, so that the events behind them get a turn. The next one is an outage.
	fruitless, mayPass int
}

// span is some neighbours in a batch.
type span struct {
	batch    *sink.Batch
	from, to int
}

func (s span) events() []event.Event { return s.batch.Events[s.from:s.to] }

// NewSender returns a sender of requests of up to maxBytes before compression, or of one event.
func NewSender(poster *Poster, protocol Protocol, maxBytes int, env sink.Env) *Sender {
	return &Sender{poster: poster, protocol: protocol, maxBytes: maxBytes, grouped: env.Grouped, growth: 1, mayPass: 1}
}

// Write implements the method of sink.Sink.
func (s *Sender) Write(ctx context.Context, b *sink.Batch) error {
	// Even a panic ends the transaction, and the agent then uses its batches for other events.
	failed := true
	defer func() {
		if failed {
			s.markDelivered()
		}
	}()
	err := s.deliver(ctx, b)
	failed = err != nil
	return err
}

// markDelivered is put off until a transaction fails, since marks would slow the others down.
func (s *Sender) markDelivered() {
	for _, delivered := range s.unmarked {
		for i := delivered.from; i < delivered.to; i++ {
			delivered.batch.Settle(i)
		}
	}
	s.unmarked = s.unmarked[:0]
}

// Flush implements the method of sink.Sink.
func (s *Sender) Flush(context.Context) error {
	s.unmarked = s.unmarked[:0]
	return nil
}

func (s *Sender) deliver(ctx context.Context, b *sink.Batch) error {
	acceptedBefore := s.accepted
	suspected, err := s.send(ctx, span{b, 0, len(b.Events)}, notRefused)
	if err != nil {
		return err
	}
	if s.accepted == acceptedBefore && len(suspected) > 0 {
		return s.passOver(suspected)
	}
	s.fruitless, s.mayPass = 0, 1

	// The server works, but it may only just have recovered. So each suspect is tried once more.
	for _, one := range suspected {
		still, err := s.send(ctx, one.span, notRefused)
		if err != nil {
			return err
		}
		hold(still)
	}
	return nil
}

// suspect is one event that was refused alone.
type suspect struct {
	span
	reason error
}

func hold(suspected []suspect) {
	for _, one := range suspected {
		one.batch.Hold(one.from, one.reason)
	}
}

// passOver ends a batch of which the server has accepted nothing.
func (s *Sender) passOver(suspected []suspect) error {
	s.fruitless++
	if s.fruitless <= s.mayPass {
		hold(suspected)
		return nil
	}
	s.fruitless = 0
	if !s.grouped {
		// Each round looks twice as far, so a long run of bad events is passed in the end.
		s.mayPass = min(2*s.mayPass, maxSuspects)
	}
	return fmt.Errorf("every event is refused: %w", suspected[0].reason)
}

// notRefused stands in for the count of accepted requests at a refusal, if there was none.
const notRefused = math.MaxInt

// send posts a span in as many requests as it takes. If it is part of a request that was
// refused, refusedAt is how many had been accepted by then.
func (s *Sender) send(ctx context.Context, rest span, refusedAt int) (suspected []suspect, err error) {
	for rest.from < rest.to {
		n, err := s.encode(rest.events())
		if errors.Is(err, ErrUnavailable) {
			return nil, err
		}
		if err != nil {
			rest.batch.Reject(rest.from, err)
			rest.from++
			continue
		}
		more, err := s.post(ctx, span{rest.batch, rest.from, rest.from + n}, refusedAt)
		if err != nil {
			return nil, err
		}
		suspected = append(suspected, more...)
		rest.from += n
	}
	return suspected, nil
}

// encode makes a request of as many of the first events as fit, and returns their number.
func (s *Sender) encode(events []event.Event) (n int, err error) {
	limit := s.maxBytes
	if time.Now().Before(s.loweredUntil) {
		limit = s.loweredBytes
	}
	// A format may hold bytes back until its end, so the size is a guess until then. The
	// margin makes a second try rare.
	const margin = 0.95
	for {
		n, _ = countWithin(events, int(margin*float64(limit)/s.growth))
		s.request, n, err = s.protocol.Encode(s.request[:0], events[:n])
		if n == 0 {
			return 0, err
		}
		_, size := countWithin(events[:n], math.MaxInt)
		s.growth = float64(len(s.request)+1) / float64(size)
		if len(s.request) <= limit || n == 1 {
			return n, nil
		}
		events = events[:n-1]
	}
}

// countWithin returns how many of the first events have at most limit bytes, and how many
// bytes that is. The first always counts.
func countWithin(events []event.Event, limit int) (n, size int) {
	for n < len(events) {
		more := 1 + event.Size(events[n:n+1])
		if n > 0 && size+more > limit {
			break
		}
		size += more
		n++
	}
	return n, size
}

// post sends the request that encode has made of a span, and acts on the reply.
func (s *Sender) post(ctx context.Context, sent span, refusedAt int) ([]suspect, error) {
	reply, err := s.poster.Post(ctx, s.request)
	if err != nil {
		return nil, err
	}
	verdict, reason := s.protocol.Judge(reply, sent.events())
	switch {
	case verdict == Accepted:
		s.accepted++
		s.unmarked = append(s.unmarked, sent)
		s.suspects.forget(sent.events())
		return nil, nil
	case verdict == Outage:
		return nil, reason
	case verdict != Discarded && len(sent.events()) > 1:
		if verdict == TooLarge {
			s.loweredBytes = len(s.request) / 2
			s.loweredUntil = time.Now().Add(loweredFor)
		}
		return s.sendHalves(ctx, sent, min(refusedAt, s.accepted))
	case verdict == Discarded, verdict == Unwanted, s.isAtFault(&sent.events()[0], verdict, refusedAt):
		for i := sent.from; i < sent.to; i++ {
			sent.batch.Reject(i, reason)
		}
		return nil, nil
	}
	s.suspects.note(&sent.events()[0], s.accepted)
	return []suspect{{sent, reason}}, nil
}

func (s *Sender) sendHalves(ctx context.Context, whole span, refusedAt int) ([]suspect, error) {
	middle := (whole.from + whole.to) / 2
	first, err := s.send(ctx, span{whole.batch, whole.from, middle}, refusedAt)
	if err != nil {
		return nil, err
	}
	second, err := s.send(ctx, span{whole.batch, middle, whole.to}, refusedAt)
	return append(first, second...), err
}

// isAtFault judges an event that has just been refused alone.
func (s *Sender) isAtFault(e *event.Event, verdict Verdict, refusedAt int) bool {
	if verdict == TooLarge && s.accepted > 0 {
		return true // Smaller ones have passed.
	}
	return min(refusedAt, s.suspects.refusedAt(e)) < s.accepted
}
