package avrosource

import (
	"slices"
	"strconv"
	"sync"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/sink"
)

// runMaker turns the origins that a flumec sender gives into runs, by which a file channel
// recognises events that are sent again. Each epoch of a sender's channel is a stream.
//
// The runs are not ordered: a sender may have several sinks, or other hosts to send to.
type runMaker struct {
	origins   []sink.Origin
	positions []uint64
	runs      []event.Run
}

// runMakers are shared, so that an idle connection holds none.
var runMakers = sync.Pool{New: func() any { return new(runMaker) }}

// runsOf returns runs that are valid until its next call.
func (m *runMaker) runsOf(encoded []byte, events int) ([]event.Run, error) {
	origins, err := avrorpc.ParseOrigins(m.origins[:0], encoded, events)
	if err != nil {
		return nil, err
	}
	m.origins = origins
	m.positions = slices.Grow(m.positions[:0], events)[:events]
	m.runs = m.runs[:0]

	rest := m.positions
	for _, origin := range origins {
		positions := rest[:origin.Events]
		rest = rest[origin.Events:]
		for i := range positions {
			positions[i] = origin.First + uint64(i)
		}
		m.runs = append(m.runs, event.Run{Stream: strconv.FormatUint(origin.Epoch, 36), Positions: positions})
	}
	return m.runs, nil
}
