package agent

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/event"
)

// judged returns a source with two interceptors, each of which does what its letter of the body says.
func judged() *Source {
	s := New(Info{}, Options{Log: slog.New(slog.DiscardHandler)}).Source("r1", nil)
	trouble := errors.New("trouble")
	obey := func(e *event.Draft, letter byte) bool {
		switch letter {
		case 'd':
			return false
		case 'f':
			e.Fault(trouble)
		case 'r':
			return e.Reject(trouble)
		case 'p':
			panic("trouble")
		}
		return true
	}
	one, two, onward := s.Step("one"), s.Step("two"), &Route{targets: []*target{{}}}
	s.Select(func(e *event.Draft) *Route {
		if !one.Keeps(e, obey(e, e.Body[0])) || !two.Keeps(e, obey(e, e.Body[1])) || !obey(e, e.Body[2]) {
			return nil
		}
		return onward
	})
	return s
}

func interceptBodies(s *Source, bodies ...string) {
	b := event.Of()
	for _, body := range bodies {
		b.Add(nil, []byte(body))
	}
	s.intercept(b, b.Events)
}

func TestEachInterceptorCountsOnlyItsOwn(t *testing.T) {
	s := judged()
	interceptBodies(s, "...", "d..", ".d.", "fd.", "f..", "ff.", "r..", ".r.", "p..", ".p.", "..p")
	want := []InterceptorStatus{{Name: "one", Dropped: 1, Failed: 5}, {Name: "two", Dropped: 2, Failed: 3}}
	if got := s.steps.status(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATapThatIsNotReadHoldsNothingUp(t *testing.T) {
	s := judged()
	reader, writer := io.Pipe()
	ctx, hangUp := context.WithCancel(t.Context())
	began, ended := make(chan struct{}), make(chan error)
	go func() { ended <- s.agent.tap(ctx, tapRequest{At: "two", Rate: 2}, writer, func() { close(began) }) }()
	<-began
	interceptBodies(s, "d..", "...\x1b"+strings.Repeat("x", maxTapBytes))
	interceptBodies(s, slices.Repeat([]string{"..."}, 10_000)...)

	line := make([]byte, 2*maxTapBytes)
	n, _ := reader.Read(line)
	want := ` interceptor r1.two: "...\x1b` + strings.Repeat("x", maxTapBytes-4) + "\"...\n"
	if !strings.HasSuffix(string(line[:n]), want) {
		t.Errorf("the first sample is %.80s", line[:n])
	}
	hangUp()
	_ = reader.Close()
	<-ended
	if anyWatched(s.steps.all) {
		t.Error("the flow is still watched")
	}
}

func TestStepsAllocateNothingWhileNobodyWatches(t *testing.T) {
	s := judged()
	b := event.Of(event.Event{Body: []byte("...")}, event.Event{Body: []byte(".d.")})
	events := slices.Clone(b.Events)
	if n := testing.AllocsPerRun(10, func() { s.intercept(b, events) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
