// Package processor defines how a sink group chooses among its sinks.
package processor

import "time"

// Processor picks the sink for each transaction of a group. Sinks are known by
// their index in the group. One goroutine calls the methods.
type Processor interface {
	// Begin gives the names of the group's sinks. It is the first call.
	Begin(sinks []string)

	// Next returns the sink to try, or -1 if no more should be. Those in tried
	// have just failed or found their channel empty.
	Next(now time.Time, tried []bool) int

	// Delivered and Failed report what came of a try that had events.
	Delivered(sink int)
	Failed(sink int, now time.Time)

	// Due returns the first time after now at which a resting sink may be tried
	// again, or the zero time.
	Due(now time.Time) time.Time

	// Spreads reports whether a transaction should hold only one batch, so that
	// the next goes to another sink.
	Spreads() bool
}

// Rests holds the time until which each sink of a group is left alone.
type Rests []time.Time

// Penalize rests a sink after its nth failure: for 2, 4, 8... seconds, up to limit.
func (r Rests) Penalize(sink, n int, limit time.Duration, now time.Time) {
	r[sink] = now.Add(min(time.Second<<min(n, 30), limit))
}

// Due implements Processor.Due.
func (r Rests) Due(now time.Time) (due time.Time) {
	for _, until := range r {
		if until.After(now) && (due.IsZero() || until.Before(due)) {
			due = until
		}
	}
	return due
}
