package hdfs

import (
	"iter"
	"time"

	"github.com/flumec/flumec/runtime/sink"
)

// maxKeptRuns bounds the memory that an idle bucket keeps for its next transaction.
const maxKeptRuns = 256

// pending is a bucket's part of the open transaction. It points into the batches, whose
// events stay valid until Flush returns.
//
// A bucket takes its events in their order, so two counts say how far each has got:
// flushed <= encoded <= all. An event that the serializer refuses counts like the others,
// and is also in refused.
type pending struct {
	runs        []run
	encodedRuns int // These are wholly encoded, so they must not grow.
	encoded     int // events
	flushed     int // events
	refused     []refusal

	err        error // Once this is set, the bucket writes no more in this transaction.
	timeToFail time.Duration
}

// run is neighbouring events of a batch.
type run struct {
	batch      *sink.Batch
	start, end int
}

// refusal is an event that the serializer can never encode.
type refusal struct {
	batch  *sink.Batch
	index  int
	reason error
}

func (p *pending) isEmpty() bool { return len(p.runs) == 0 }

// add notes an event of a batch.
func (p *pending) add(batch *sink.Batch, i int) {
	if len(p.runs) > p.encodedRuns {
		last := &p.runs[len(p.runs)-1]
		if last.batch == batch && last.end == i {
			last.end++
			return
		}
	}
	p.runs = append(p.runs, run{batch: batch, start: i, end: i + 1})
}

// eventsOf yields the batch and the index of each event.
func eventsOf(runs []run) iter.Seq2[*sink.Batch, int] {
	return func(yield func(*sink.Batch, int) bool) {
		for _, r := range runs {
			for i := r.start; i < r.end; i++ {
				if !yield(r.batch, i) {
					return
				}
			}
		}
	}
}

// fate is what becomes of the events that a failed bucket has not flushed.
type fate int

const (
	hold     fate = iota // They wait in the channel, while the rest of the transaction commits.
	setAside             // No try can ever succeed.
	rollBack             // Flush returns an error, which gives back every event that has no mark.
)

// report marks the events in their batches, and begins afresh. A bucket that has not
// failed need not mark those that it has written, since the commit covers them.
func (p *pending) report(unflushed fate) {
	if p.err != nil {
		p.reportFailure(unflushed)
	}
	// This comes last, since it overrules any other mark.
	for _, r := range p.refused {
		r.batch.Reject(r.index, r.reason)
	}

	clear(p.runs)
	runs := p.runs[:0]
	if cap(runs) > maxKeptRuns {
		runs = nil
	}
	*p = pending{runs: runs}
}

func (p *pending) reportFailure(unflushed fate) {
	position := 0
	for batch, i := range eventsOf(p.runs) {
		switch {
		case position < p.flushed: // It is in a file that was rolled before the failure.
			batch.Settle(i)
		case unflushed == setAside:
			batch.Reject(i, p.err)
		case unflushed == hold:
			batch.Hold(i, p.err)
		}
		position++
	}
}
