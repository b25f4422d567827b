package java

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
	"github.com/flumec/flumec/runtime/serializer"
)

// endOfRefusals follows the indexes of the events on which a serializer threw.
const endOfRefusals = -1

var errFileLost = errors.New("the JVM has ended since the file was begun")

type hostedSerializer struct {
	mu      sync.Mutex // A sink may write several files at once.
	session jvm.Session
	// opened counts the sessions. The Java object of a file lasts only as long as its session.
	opened int
	files  int64
	// abandoned are the files that a sink has dropped, which the JVM should forget.
	abandoned   []int64
	abandonedMu sync.Mutex
}

// Serializer returns a format that a class writes.
func Serializer(machine *JVM, class Class) serializer.Serializer {
	s := &hostedSerializer{}
	describe := func(w *jvm.Writer) {
		s.opened++
		w.Class(class)
	}
	s.session = jvm.Session{Machine: machine, Kind: "serializer", Owner: "the serializer of sink " + class.Name, Describe: describe}
	machine.OpenAtStart(&s.session)
	return s
}

func (s *hostedSerializer) NewEncoder() serializer.Encoder {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files++
	e := &hostedEncoder{serializer: s, id: s.files}
	runtime.AddCleanup(e, s.abandon, e.id)
	return e
}

func (s *hostedSerializer) abandon(id int64) {
	s.abandonedMu.Lock()
	defer s.abandonedMu.Unlock()
	s.abandoned = append(s.abandoned, id)
}

func (s *hostedSerializer) writeAbandoned(w *jvm.Writer) {
	s.abandonedMu.Lock()
	defer s.abandonedMu.Unlock()
	w.Int(len(s.abandoned))
	for _, id := range s.abandoned {
		w.Long(id)
	}
	s.abandoned = nil
}

// hostedEncoder is a serializer.Remote.
type hostedEncoder struct {
	serializer *hostedSerializer
	id         int64
	begunIn    int // the session, or 0
	waiting    []event.Event
}

// isLost reports whether the file's Java object is gone. It needs the serializer's mutex.
func (e *hostedEncoder) isLost() bool {
	s := e.serializer
	return e.begunIn != 0 && (e.begunIn != s.opened || !s.session.IsOpen())
}

func (e *hostedEncoder) Append(dst []byte, next *event.Event) ([]byte, error) {
	if len(e.waiting) == 0 {
		e.serializer.mu.Lock()
		isLost := e.isLost()
		e.serializer.mu.Unlock()
		if isLost {
			// Another object would write the file's header again.
			return dst, serializer.ErrNewFile
		}
	}
	e.waiting = append(e.waiting, *next)
	return dst, nil
}

func (e *hostedEncoder) Flush(dst []byte) []byte { return dst }

func (e *hostedEncoder) Exchange(dst []byte, refuse func(n int, reason error)) ([]byte, error) {
	if len(e.waiting) == 0 {
		return dst, nil
	}
	return e.call(dst, false, refuse)
}

func (e *hostedEncoder) End(dst []byte) ([]byte, error) { return e.call(dst, true, nil) }

func (e *hostedEncoder) call(dst []byte, isEnd bool, refuse func(int, error)) ([]byte, error) {
	s := e.serializer
	s.mu.Lock()
	defer s.mu.Unlock()
	events := e.waiting
	e.waiting = nil
	if e.isLost() {
		return dst, errFileLost
	}
	ctx := context.Background()
	if err := s.session.Open(ctx); err != nil {
		return dst, err
	}
	e.begunIn = s.opened

	w := s.session.Begin()
	s.writeAbandoned(w)
	w.Long(e.id)
	w.Bool(isEnd)
	w.Events(events)
	reply, err := s.session.Call(ctx, nil)
	if err != nil {
		return dst, fmt.Errorf("the serializer: %w", err)
	}
	for n := reply.Int(); n != endOfRefusals; n = reply.Int() {
		if n < 0 || n >= len(events) || reply.Err() != nil {
			return dst, errors.New("the JVM has answered about other events")
		}
		refuse(n, jvm.Thrown(reply.Text()))
	}
	return append(dst, reply.Bytes()...), reply.Err()
}
