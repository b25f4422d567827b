package jvm

import (
	"context"
	"errors"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

// lastCallTime is what a call still gets once its context has ended.
const lastCallTime = time.Second

// Class is one use of a Java class.
type Class struct {
	Type string // the class's name
	Name string // the component's
	// Context has its keys, without their prefix.
	Context map[string]string
	// OnlyLoop lists interceptor classes whose list form only loops over the single form.
	OnlyLoop []string
}

// Thrown is an exception in the JVM, which goes on working.
type Thrown string

func (t Thrown) Error() string { return string(t) }

// Session is a conversation that is opened again after the JVM has been replaced.
// It is for one goroutine at a time.
type Session struct {
	Machine *Machine
	Kind    string // of conversation
	Owner   string // such as "source r1"
	// Describe writes the rest of the request that opens it. It may be nil.
	Describe func(*Writer)

	link *Link
}

// IsOpen reports whether the conversation's objects are still there.
func (s *Session) IsOpen() bool { return s.link != nil && !s.link.process.hasEnded() }

// Open makes and configures the classes, unless they are there. It starts the JVM if need be.
func (s *Session) Open(ctx context.Context) error {
	if s.IsOpen() {
		return nil
	}
	p, err := s.Machine.running(ctx)
	if err != nil {
		return err
	}
	return s.openOn(ctx, p)
}

func (s *Session) openOn(ctx context.Context, p *process) error {
	s.Drop()
	link, err := p.dial(ctx)
	if err != nil {
		return err
	}
	s.link = link
	w := link.Begin(requestOpen)
	w.Text(s.Kind)
	w.Text(s.Owner)
	if s.Describe != nil {
		s.Describe(w)
	}
	_, err = s.exchange(ctx, s.Machine.timeout, nil)
	if err != nil {
		s.Drop()
	}
	return err
}

// Begin starts a call in a session that has been opened.
func (s *Session) Begin() *Writer { return s.link.Begin(requestCall) }

// Call sends the call that was begun, and returns the rest of its reply; see Link.Receive.
// A JVM that does not answer in time is ended.
func (s *Session) Call(ctx context.Context, into *event.Batch) (*Reader, error) {
	return s.exchange(ctx, s.Machine.timeout, into)
}

func (s *Session) exchange(ctx context.Context, timeout time.Duration, into *event.Batch) (*Reader, error) {
	link := s.link
	// Setting a deadline fails only on a closed connection, and then so does the next step.
	_ = link.conn.SetDeadline(time.Now().Add(timeout))
	stopWatching := context.AfterFunc(ctx, func() { _ = link.conn.SetDeadline(time.Now().Add(lastCallTime)) })
	defer stopWatching()

	var reply *Reader
	err := link.Send()
	if err == nil {
		reply, err = link.Receive(into)
	}
	if err != nil {
		s.Drop()
		if isTimeout(err) {
			return nil, link.process.kill(errors.New("the JVM was ended, since it did not answer " + s.Owner + " in time"))
		}
		return nil, err
	}
	if reply.Int() == Failed {
		return nil, Thrown(reply.Text())
	}
	return reply, nil
}

// TakeLink ends the session, and returns its link for a conversation that the JVM leads.
func (s *Session) TakeLink() *Link {
	link := s.link
	s.link = nil
	_ = link.conn.SetDeadline(time.Time{}) // See exchange.
	return link
}

// Abort ends the JVM, since a class of this session hangs.
func (s *Session) Abort(why error) error {
	link := s.link
	s.Drop()
	return link.process.kill(why)
}

// Close stops the classes, and waits for that no longer than the context's deadline.
func (s *Session) Close(ctx context.Context) error {
	defer s.Drop()
	if !s.IsOpen() {
		return nil
	}
	// A class that will not stop is no reason to end a JVM that others may still need.
	deadline := time.Now().Add(s.Machine.timeout)
	if limit, has := ctx.Deadline(); has && limit.Before(deadline) {
		deadline = limit
	}
	_ = s.link.conn.SetDeadline(deadline) // See exchange.
	s.link.Begin(requestClose)
	if err := s.link.Send(); err != nil {
		return err
	}
	reply, err := s.link.Receive(nil)
	switch {
	case isTimeout(err):
		return errors.New("its Java class did not stop in time")
	case err != nil:
		return err
	case reply.Int() == Failed:
		return Thrown(reply.Text())
	}
	return nil
}

// Drop has the JVM stop the classes, and does not wait.
func (s *Session) Drop() {
	if s.link != nil {
		s.link.Close()
		s.link = nil
	}
}
