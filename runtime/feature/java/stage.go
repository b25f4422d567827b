package java

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
	"github.com/flumec/flumec/runtime/internal/stage"
	"github.com/flumec/flumec/runtime/selector"
)

// Chain is neighbouring Java interceptors of a source, and its selector if that follows and is Java's.
type Chain struct {
	Interceptors []Class
	Selector     *Class
	Channels     []string // that the selector chooses among

	// Singly is set if Flume's source gives interceptors one event at a time.
	Singly bool
	// ListSize is the most events that it gives in one list, or 0 for any number.
	ListSize int
}

type chainStage struct {
	chain     Chain
	session   jvm.Session
	observers []stage.Observer // of the interceptors
}

// Stage returns the stage that runs a chain.
func Stage(machine *JVM, chain Chain) stage.Stage {
	s := &chainStage{chain: chain}
	s.session = jvm.Session{Machine: machine, Kind: "stage", Describe: s.describe}
	return s
}

func (s *chainStage) describe(w *jvm.Writer) {
	w.Int(len(s.chain.Interceptors))
	for _, class := range s.chain.Interceptors {
		w.Class(class)
		w.Texts(class.OnlyLoop)
	}
	w.Bool(s.chain.Selector != nil)
	if s.chain.Selector != nil {
		w.Class(*s.chain.Selector)
		w.Texts(s.chain.Channels)
	}
}

func (s *chainStage) Observe(observerOf func(string) stage.Observer) {
	for _, class := range s.chain.Interceptors {
		s.observers = append(s.observers, observerOf(class.Name))
	}
}

func (s *chainStage) Open(env *component.Env) error {
	s.session.Owner = s.session.Machine.Owner(env)
	return s.session.Open(context.Background())
}

func (s *chainStage) Run(ctx context.Context, in, out *event.Batch, result *stage.Result) error {
	if err := s.session.Open(ctx); err != nil {
		return err
	}
	listSize := s.chain.ListSize
	if listSize <= 0 {
		listSize = math.MaxInt32 / 2
	}
	w := s.session.Begin()
	w.Bool(s.chain.Singly || in.Provenance.Singly)
	w.Int(listSize)
	w.Long(in.Provenance.Ticket)
	for _, observer := range s.observers {
		passed, dropped := observer.Wants()
		w.Int(passed)
		w.Int(dropped)
	}
	w.Events(in.Events)
	reply, err := s.session.Call(ctx, out)
	if err != nil {
		return err
	}

	originsAreSound := true
	readOrigin := func() int {
		origin := reply.Int()
		originsAreSound = originsAreSound && origin >= stage.UnknownOrigin && origin < len(in.Events)
		return origin
	}
	for tag := reply.Int(); tag > 0; tag = reply.Int() {
		if tag == sampleTag {
			s.showSample(reply, out)
			continue
		}
		result.Origins = append(result.Origins, readOrigin())
		e := reply.Event(out)
		out.Add(e.Headers, e.Body)
		if s.chain.Selector != nil {
			result.Choices = append(result.Choices, selector.Choice{Required: uint64(reply.Long()), Optional: uint64(reply.Long())})
		}
	}
	for range reply.Count() {
		result.Rejected = append(result.Rejected, stage.Rejection{Origin: readOrigin(), Event: reply.Event(out), Reason: reply.Text()})
	}
	for i, class := range s.chain.Interceptors {
		dropped, failed := reply.Int(), reply.Int()
		s.observers[i].Count(dropped, failed)
		if dropped > 0 {
			result.Dropped = append(result.Dropped, stage.Drop{Interceptor: class.Name, Events: dropped})
		}
	}
	if !originsAreSound {
		return errors.New("the JVM has answered about other events")
	}
	return reply.Err()
}

// sampleTag begins a sample for a tap, among the kept events of a reply.
const sampleTag = 2

func (s *chainStage) showSample(reply *jvm.Reader, out *event.Batch) {
	step := reply.Int()
	dropped := reply.Bool()
	sample := reply.Event(out)
	if step >= 0 && step < len(s.observers) {
		s.observers[step].Show(sample, dropped)
	}
}

func (s *chainStage) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return s.session.Close(ctx)
}
