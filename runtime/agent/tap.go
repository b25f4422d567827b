package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

const (
	// maxTapRate and maxTapBytes bound what a flow copies for one watcher: the events in
	// a second, and the bytes of a body or of all headers.
	maxTapRate  = 1000
	maxTapBytes = 16 << 10
)

// taps are the two things that can be watched at a source, an interceptor or a sink.
type taps struct{ passed, dropped tapPoint }

func (t *taps) name(kind component.Kind, name string) {
	t.passed.place = place{kind, name}
	t.dropped.place = place{kind, name}
}

type place struct {
	kind component.Kind
	name string
}

// tapPoint is a place in a flow. While nobody watches, to pass it costs one load.
type tapPoint struct {
	place
	watchers atomic.Pointer[[]*watcher] // nil if there is none; never changed in place
	changing sync.Mutex                 // A flow never takes it.
}

// watcher is one running tap command. A flow never waits for it: an event that it has no
// credit or no room for is not shown.
type watcher struct {
	credit  atomic.Int64 // the events that it may still be given in this second
	samples chan sample
}

// sample is a copy of an event, since the flow will use its memory again.
type sample struct {
	place
	at    time.Time
	event event.Event
	cause string
	isCut bool
}

func (p *tapPoint) isWatched() bool { return p.watchers.Load() != nil }

// wants returns the most events that a watcher would take now.
func (p *tapPoint) wants() (events int) {
	if watchers := p.watchers.Load(); watchers != nil {
		for _, w := range *watchers {
			events = max(events, int(w.credit.Load()))
		}
	}
	return events
}

func (p *tapPoint) show(e event.Event, cause string) { p.showSome([]event.Event{e}, cause) }

// showSome gives each watcher as many of the first events as it takes.
func (p *tapPoint) showSome(events []event.Event, cause string) {
	watchers := p.watchers.Load()
	if watchers == nil {
		return
	}
	for _, w := range *watchers {
		for i := 0; i < len(events) && w.takeCredit(); i++ {
			s := sample{place: p.place, at: time.Now(), cause: cause}
			s.copyEvent(&events[i])
			select {
			case w.samples <- s:
			default:
			}
		}
	}
}

// takeCredit writes nothing once the credit is spent, which is most of the time in a busy flow.
func (w *watcher) takeCredit() bool { return w.credit.Load() > 0 && w.credit.Add(-1) >= 0 }

func (s *sample) copyEvent(e *event.Event) {
	s.event.Body = bytes.Clone(e.Body[:min(len(e.Body), maxTapBytes)])
	s.isCut = len(e.Body) > maxTapBytes
	size := 0
	for _, h := range e.Headers {
		size += len(h.Name) + len(h.Value)
		if size > maxTapBytes {
			s.isCut = true
			return
		}
		s.event.Headers = append(s.event.Headers, event.Header{Name: strings.Clone(h.Name), Value: bytes.Clone(h.Value)})
	}
}

// setWatching adds or removes a watcher.
func (p *tapPoint) setWatching(w *watcher, watching bool) {
	p.changing.Lock()
	defer p.changing.Unlock()
	var next []*watcher
	if now := p.watchers.Load(); now != nil {
		next = slices.DeleteFunc(slices.Clone(*now), func(other *watcher) bool { return other == w })
	}
	if watching {
		next = append(next, w)
	}
	if len(next) == 0 {
		p.watchers.Store(nil)
	} else {
		p.watchers.Store(&next)
	}
}

// tapRequest says what a tap command wants to see.
type tapRequest struct {
	// At names a source, a sink, or an interceptor with or without its source. If it is
	// empty, it means all sources, or with Dropped every place.
	At      string
	Dropped bool
	Rate    int
	JSON    bool
}

// tapPoints returns the points that a request names.
func (a *Agent) tapPoints(r tapRequest) (points []*tapPoint, err error) {
	var names []string
	offer := func(t *taps, wanted bool) {
		names = append(names, t.passed.name)
		switch {
		case wanted && r.Dropped:
			points = append(points, &t.dropped)
		case wanted:
			points = append(points, &t.passed)
		}
	}
	for _, s := range a.sources {
		if !s.storage.declared {
			continue
		}
		wantsSource := r.At == "" || r.At == s.env.Name
		offer(&s.storage.taps, wantsSource)
		for _, step := range s.steps.all {
			isNamed := r.At == step.name || r.At == step.taps.passed.name
			offer(&step.taps, isNamed || wantsSource && r.Dropped)
		}
	}
	for _, s := range a.sinks {
		offer(&s.storage.taps, r.At == s.env.Name || r.At == "" && r.Dropped)
	}
	if len(points) == 0 {
		return nil, fmt.Errorf("there is no source, interceptor or sink %q; the agent has %s", r.At, strings.Join(names, ", "))
	}
	return points, nil
}

// tap writes a line for each sample until ctx ends or out fails. It calls begin once it watches.
func (a *Agent) tap(ctx context.Context, r tapRequest, out io.Writer, begin func()) error {
	if r.Rate < 1 || r.Rate > maxTapRate {
		return errors.New(badRate)
	}
	points, err := a.tapPoints(r)
	if err != nil {
		return err
	}
	w := &watcher{samples: make(chan sample, r.Rate)}
	w.credit.Store(int64(r.Rate))
	for _, p := range points {
		p.setWatching(w, true)
		defer p.setWatching(w, false)
	}
	begin()

	// A watcher that has stalled in a write gets no more credit, and so costs no more copies.
	second := time.NewTicker(time.Second)
	defer second.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-second.C:
			w.credit.Store(int64(r.Rate))
		case s := <-w.samples:
			if _, err := out.Write(s.line(r.JSON)); err != nil {
				return err
			}
		}
	}
}

func (s *sample) line(asJSON bool) []byte {
	if asJSON {
		line := appendJSONLine(nil, &component.Env{Kind: s.kind, Name: s.name}, s.at, s.cause, &s.event)
		if s.isCut {
			return append(bytes.TrimSuffix(line, []byte("}\n")), `,"cut":true}`+"\n"...)
		}
		return line
	}
	line := fmt.Appendf(nil, "%s %s %s: ", s.at.Format("15:04:05.000"), s.kind, plain(s.name))
	for _, h := range s.event.Headers {
		line = fmt.Appendf(line, "%s=%q ", plain(h.Name), h.Value)
	}
	line = fmt.Appendf(line, "%q", s.event.Body)
	if s.isCut {
		line = append(line, "..."...)
	}
	if s.cause != "" {
		line = fmt.Appendf(line, " (%s)", plain(s.cause))
	}
	return append(line, '\n')
}
