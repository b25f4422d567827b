package channel

import (
	"slices"
	"sort"
	"time"
)

// Aged is a channel that knows how long its events have waited.
type Aged interface {
	// Oldest returns about when the oldest undelivered event was put, or the
	// zero time if there is none.
	Oldest() time.Time
}

const (
	ageStep    = 100 * time.Millisecond
	maxSamples = 1024
)

// Ages remembers roughly when positions were put, in bounded memory. The zero
// value is empty. It is not safe for concurrent use.
type Ages struct {
	samples []sample
}

type sample struct {
	position uint64
	at       time.Time
}

// Note records when the events from a position on were put. Positions must
// rise. Those below oldest will not be asked for again.
func (a *Ages) Note(position uint64, at time.Time, oldest uint64) {
	if n := len(a.samples); n > 0 && at.Sub(a.samples[n-1].at).Abs() < ageStep {
		return
	}
	if a.samples = slices.Delete(a.samples, 0, max(a.index(oldest), 0)); len(a.samples) == maxSamples {
		for i := range maxSamples / 2 {
			a.samples[i] = a.samples[2*i]
		}
		a.samples = a.samples[:maxSamples/2]
	}
	a.samples = append(a.samples, sample{position, at})
}

func (a *Ages) index(position uint64) int {
	return sort.Search(len(a.samples), func(i int) bool { return a.samples[i].position > position }) - 1
}

// Of returns a time at or before which a position was put, if it knows one.
func (a *Ages) Of(position uint64) (time.Time, bool) {
	if i := a.index(position); i >= 0 {
		return a.samples[i].at, true
	}
	return time.Time{}, false
}
