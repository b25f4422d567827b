package java

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
	"github.com/flumec/flumec/runtime/sink"
)

// How a call to a sink ends.
const (
	allCommitted = iota
	sinkIsBusy
	sinkWantsMore
	sinkGaveBack
)

// hangFactor is how many times as long as other classes a sink may take, since it waits for its destination.
const hangFactor = 5

// hostedSink lends events to a class that runs its own transactions, and settles
// those that it has committed. The rest stay with it, through further Flushes.
type hostedSink struct {
	session jvm.Session
	started bool // in the present session

	batches []*sink.Batch // since the last Flush
	fresh   []event.Event // those of their events that Java has yet to get
	// lent is how many events Java has, which are the first of the next batches.
	lent       int
	progressAt time.Time
}

// Sink returns a sink that runs a class.
func Sink(machine *JVM, class Class, channel string) sink.Sink {
	describe := func(w *jvm.Writer) {
		w.Class(class)
		w.Text(channel)
	}
	return &hostedSink{session: jvm.Session{Machine: machine, Kind: "sink", Describe: describe}}
}

// Open makes and configures the class. The first Tick starts it.
func (s *hostedSink) Open(env sink.Env) error {
	s.session.Owner = s.session.Machine.Owner(env.Env)
	return s.session.Open(context.Background())
}

func (s *hostedSink) BatchSize() int { return 1000 }

func (s *hostedSink) NextTick() time.Time {
	if s.started {
		return time.Time{}
	}
	return time.Unix(0, 0)
}

func (s *hostedSink) Tick(ctx context.Context, _ time.Time) error { return s.Flush(ctx) }

func (s *hostedSink) Write(_ context.Context, b *sink.Batch) error {
	s.batches = append(s.batches, b)
	return nil
}

func (s *hostedSink) Flush(ctx context.Context) error {
	defer func() {
		s.batches = s.batches[:0]
		s.fresh = s.fresh[:0]
	}()
	if !s.session.IsOpen() {
		s.started = false
		s.lent = 0
	}
	if err := s.session.Open(ctx); err != nil {
		return err
	}
	for _, b := range s.batches {
		s.fresh = append(s.fresh, b.Events...)
	}
	if s.lent == 0 {
		s.progressAt = time.Now()
	}

	w := s.session.Begin()
	w.Bool(ctx.Err() != nil)
	w.Events(s.fresh[s.lent:])
	s.lent = 0
	reply, err := s.session.Call(ctx, nil)
	if err != nil {
		// Only start throws here, and the next try makes a new instance.
		s.session.Drop()
		s.started = false
		return err
	}
	s.started = true
	return s.settle(reply)
}

func (s *hostedSink) settle(reply *jvm.Reader) error {
	outcome, committed, reason := reply.Int(), reply.Bytes(), reply.Text()
	if reply.Err() != nil || len(committed) != len(s.fresh) {
		s.session.Drop()
		return errors.New("the JVM has answered about other events")
	}
	if outcome == allCommitted {
		return nil
	}

	left := 0
	for _, b := range s.batches {
		for i := range b.Events {
			if committed[i] != 0 {
				b.Settle(i)
				s.progressAt = time.Now()
			} else {
				left++
			}
		}
		committed = committed[len(b.Events):]
	}

	switch limit := hangFactor * s.session.Machine.Timeout(); {
	case outcome == sinkGaveBack:
		return jvm.Thrown(reason)
	case outcome == sinkWantsMore:
		s.lent = left
		s.progressAt = time.Now()
		return sink.ErrWantsMore
	case time.Since(s.progressAt) > limit:
		return s.session.Abort(fmt.Errorf("the JVM was ended, since %s committed nothing for %v", s.session.Owner, limit))
	}
	s.lent = left
	return sink.ErrBusy
}

func (s *hostedSink) Close(ctx context.Context) error { return s.session.Close(ctx) }
