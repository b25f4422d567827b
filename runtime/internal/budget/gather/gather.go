// Package gather decides how long a trickle of events waits, so that an agent wakes,
// writes, syncs and commits about once a second and not for each of them.
//
// Whoever gathers works and then rests, and what arrives during a rest waits for its
// end. What arrives later goes at once, and so does an event after a quiet spell. Rests
// start short, so that a burst is not held up, and grow while the trickle goes on. The
// longest end on the beats of one clock, so that all parts of an agent wake together.
package gather

import (
	"time"

	"github.com/flumec/flumec/runtime/source"
)

const (
	// firstRest follows an event that came after a quiet spell, and leastRest a flood.
	firstRest = 16 * time.Millisecond
	leastRest = time.Millisecond
	// growth is the factor by which each rest is longer than the last.
	growth = 4
)

// Clock is an agent's beat. With the zero value nothing is gathered.
type Clock struct {
	Origin time.Time
	// Delay is the longest that an event may be held up. It is also the length of a quiet spell.
	Delay time.Duration
}

// period leaves a part of the delay for the work that follows a rest.
func (c Clock) period() time.Duration { return c.Delay - c.Delay/8 }

// lastBeat returns the latest beat at or before t.
func (c Clock) lastBeat(t time.Time) time.Time {
	return t.Add(-(t.Sub(c.Origin) % c.period()))
}

// Until returns about d, or somewhat less if that ends on a beat. It is for chores that
// come round regularly, which then cost no wake-up of their own.
func (c Clock) Until(d time.Duration) time.Duration {
	if c.Delay <= 0 {
		return d
	}
	now := time.Now()
	if untilBeat := c.lastBeat(now.Add(d)).Sub(now); untilBeat > d/2 {
		return untilBeat
	}
	return d
}

// Pace is the rests of one party that gathers. It is not safe for concurrent use.
type Pace struct {
	Clock Clock

	longest     time.Duration // for the next rest
	lastWork    time.Time
	lastArrival time.Time
}

// Rest follows work on events of which the last arrived at some time, and returns when
// the rest ends. Full says that there were so many that more should not pile up.
func (p *Pace) Rest(now, arrival time.Time, full bool) (until time.Time) {
	c := p.Clock
	if c.Delay <= 0 {
		return now
	}
	switch {
	case full:
		p.longest = max(min(now.Sub(p.lastWork)/2, p.longest), leastRest)
	case p.longest == 0 || now.Sub(p.lastWork) > c.Delay && arrival.Sub(p.lastArrival) >= c.Delay:
		p.longest = firstRest
	default:
		p.longest = min(growth*p.longest, c.period())
	}
	p.lastWork = now
	p.lastArrival = arrival

	until = now.Add(p.longest)
	if p.longest >= c.period() {
		until = c.lastBeat(now).Add(c.period())
	}
	// What comes after a quiet spell must find the rest over.
	if quiet := arrival.Add(c.Delay); quiet.Before(until) {
		return quiet
	}
	return until
}

// Output is the part of an agent's source.Output that serves a source which gathers by itself.
type Output interface {
	// Clock returns the agent's clock.
	Clock() Clock
	// Stores reports whether a channel would keep an event through a crash. One that
	// cannot be read again must then be put at once.
	Stores() bool
	// Hurry lets what has been put go on without a further wait.
	Hurry()
	// ExpectMore says whether further puts follow the next at once, as when many files
	// have each got a line. The last of them, or Hurry, then lets all go on together.
	ExpectMore(follows bool)
}

// Of returns the gathering side of an output. One that is not an agent's never gathers.
func Of(out source.Output) Output {
	if gathering, ok := out.(Output); ok {
		return gathering
	}
	return never{}
}

type never struct{}

func (never) Clock() Clock    { return Clock{} }
func (never) Stores() bool    { return false }
func (never) Hurry()          {}
func (never) ExpectMore(bool) {}
