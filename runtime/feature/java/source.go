package java

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
	"github.com/flumec/flumec/runtime/source"
)

// What a source tells the agent.
const (
	sourcePuts = iota + 1
	sourceIsFailing
	sourceIsWorking
	sourceCannotStart
	sourceHasStopped
)

type hostedSource struct {
	control jvm.Session
	env     *component.Env
	out     source.Output
}

// Source returns a source that runs a class. With sharesEvents, a Java interceptor
// follows it, and gets the very objects that it puts.
func Source(machine *JVM, class Class, sharesEvents bool) source.Source {
	describe := func(w *jvm.Writer) {
		w.Class(class)
		w.Bool(sharesEvents)
	}
	return &hostedSource{control: jvm.Session{Machine: machine, Kind: "source", Describe: describe}}
}

// Open makes and configures the class, and does not start it.
func (s *hostedSource) Open(env *component.Env, out source.Output) error {
	s.env = env
	s.out = out
	s.control.Owner = s.control.Machine.Owner(env)
	return s.control.Open(context.Background())
}

func (s *hostedSource) Run(ctx context.Context) error {
	if err := s.control.Open(ctx); err != nil {
		return err
	}
	outlet := jvm.Session{Machine: s.control.Machine, Kind: "outlet", Owner: s.control.Owner}
	if err := outlet.Open(ctx); err != nil {
		s.control.Drop()
		return err
	}
	link := outlet.TakeLink()
	defer link.Close()
	s.control.Begin()
	if _, err := s.control.Call(ctx, nil); err != nil {
		s.control.Drop()
		return err
	}

	served := make(chan error, 1)
	go func() { served <- s.serve(context.WithoutCancel(ctx), link) }()
	select {
	case err := <-served:
		s.control.Drop()
		return err
	case <-ctx.Done():
	}

	// The source may put more while it stops, so its link closes last.
	if err := s.control.Close(context.Background()); err != nil {
		s.env.Log.Warn("could not stop", component.Err(err))
	}
	link.Close()
	<-served
	return nil
}

// serve answers the source until it has stopped.
func (s *hostedSource) serve(ctx context.Context, link *jvm.Link) error {
	for {
		b := s.out.NewBatch()
		message, err := link.Receive(b)
		finished := err != nil
		if !finished {
			finished, err = s.answer(ctx, link, message, b)
		}
		b.Release()
		if finished || err != nil {
			return err
		}
	}
}

// answer deals with a message, which lies in b.
func (s *hostedSource) answer(ctx context.Context, link *jvm.Link, message *jvm.Reader, b *event.Batch) (finished bool, err error) {
	var refusal error
	switch message.Int() {
	case sourceHasStopped:
		return true, nil
	case sourceCannotStart:
		return true, jvm.Thrown(message.Text())
	case sourceIsFailing:
		s.env.Counter("EventReadFail").Add(1)
		s.env.Failing(jvm.Thrown(message.Text()))
	case sourceIsWorking:
		s.env.Working()
	case sourcePuts:
		b.Provenance = event.Provenance{Singly: message.Bool(), Ticket: message.Long()}
		message.Events(b)
		if err := message.Err(); err != nil {
			return true, err
		}
		refusal = s.put(ctx, b)
	}
	if refusal != nil {
		link.Begin(jvm.Failed).Text(refusal.Error())
	} else {
		link.Begin(jvm.Done)
	}
	return false, link.Send()
}

// put waits for room, where Flume would throw: few sources try again.
func (s *hostedSource) put(ctx context.Context, b *event.Batch) error {
	b.Retain()
	receipt, err := s.out.Put(ctx, b)
	if err != nil {
		return err
	}
	return s.out.WaitStored(ctx, receipt.Mark)
}

func (s *hostedSource) Close() error { return s.control.Close(context.Background()) }
