//go:build linux

package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
)

// ledger knows every event of one agent: how it was sent, and where it has arrived.
//
// Time in it is counted in runs. A run ends when the agent's process does, so what is
// written to a file while the agent is down belongs to the run that comes next.
type ledger struct {
	agent  string
	faults *faults

	mu      sync.Mutex
	streams []*stream
	run     int
	killed  []int // the runs that ended uncleanly
	// undatedLeft keeps the set-aside stores well within their limit.
	undatedLeft int
}

// stream is the events of one source, by number.
type stream struct {
	name    string
	source  *source
	entries []entry
	// delayedLeft keeps waiting events from rightly filling a channel.
	delayedLeft int
}

type entry struct {
	event
	attempts int
	accepted bool // acknowledged or, where nothing answers, written
	// sentTwice says that a request with the event was refused or unanswered, and may have been sent again.
	sentTwice bool
	// The runs in which the first attempt began, the last one began, and the last one ended.
	firstRun, attemptRun, acceptedRun int
	// By channel: seen is enough for progress, and copies is exact once everything has been read.
	seen   [maxChannels]bool
	copies [maxChannels]int32
}

// place is where a line was found.
type place struct {
	name     string
	channels []*channel // whose delivery it counts as; nil for the store of a source
	setAside bool
	// lastRun is the last in which the configuration named the place.
	lastRun int
}

const stillInUse = math.MaxInt

const (
	setAsideLimit = 1 << 20
	mostUndated   = 500
	mostDelayed   = 1000
)

func newLedger(agent string, f *faults) *ledger {
	return &ledger{agent: agent, faults: f, undatedLeft: mostUndated}
}

func (l *ledger) addStream(s *source, sourceCount int) *stream {
	st := &stream{name: l.agent + "-" + s.id, source: s, delayedLeft: mostDelayed}
	for _, c := range s.channels {
		st.delayedLeft = min(st.delayedLeft, c.leastCapacity/5/sourceCount)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.streams = append(l.streams, st)
	return st
}

// add makes new events for a stream's sender to send.
func (l *ledger) add(st *stream, count int, m mix) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for range count {
		e := m.event(len(st.entries))
		switch {
		case e.class == delayed && st.delayedLeft > 0:
			st.delayedLeft--
		case e.class == undated && l.undatedLeft > 0:
			l.undatedLeft--
		case e.class != noise:
			e.class = plain
		}
		st.entries = append(st.entries, entry{event: e})
	}
}

// attempt is some events on their way to a source.
type attempt struct {
	run     int
	numbers []int
	lines   [][]byte
}

// attemptBytes ends an attempt, however few events it has.
const attemptBytes = 4 << 20

// begin returns up to limit events that are not yet accepted, from the number first on.
func (l *ledger) begin(st *stream, first, limit int) attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := attempt{run: l.run}
	size := 0
	for n := first; n < len(st.entries) && len(a.lines) < limit && size < attemptBytes; n++ {
		e := &st.entries[n]
		if e.accepted {
			continue
		}
		if e.attempts == 0 {
			e.firstRun = l.run
		}
		e.attempts++
		a.numbers = append(a.numbers, n)
		a.lines = append(a.lines, e.line(st.name, n))
		size += e.padding
	}
	return a
}

// end records the outcome for each event of an attempt.
func (l *ledger) end(st *stream, a attempt, outcomes []outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, n := range a.numbers {
		e := &st.entries[n]
		switch outcomes[i] {
		case accepted:
			e.accepted = true
			e.attemptRun = a.run
			e.acceptedRun = l.run
		case inDoubt:
			e.sentTwice = true
		}
	}
}

// endRun records that the agent's process has ended.
func (l *ledger) endRun(killed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if killed {
		l.killed = append(l.killed, l.run)
	}
	l.run++
}

func (l *ledger) currentRun() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.run
}

// find returns the entry that a line claims to be, or nil. The caller holds the lock.
func (l *ledger) find(line []byte) (st *stream, number int, e *entry) {
	name, number, ok := identify(line)
	for _, st := range l.streams {
		if ok && st.name == name && number < len(st.entries) {
			return st, number, &st.entries[number]
		}
	}
	return nil, 0, nil
}

// deliveries returns the channels for which a line in this place counts.
func (p place) deliveries(st *stream, e *entry) []*channel {
	if p.channels == nil {
		return st.source.route(e.event)
	}
	return p.channels
}

// notice takes a line as progress. It is for places that are read again at the end,
// since the agent may yet cut a file back.
func (l *ledger) notice(p place, line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	st, _, e := l.find(line)
	if e == nil {
		return
	}
	for _, c := range p.deliveries(st, e) {
		e.seen[c.index] = true
	}
}

// count checks a line that has arrived for good, and counts it.
func (l *ledger) count(p place, line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	complain := func(kind faultKind) {
		l.faults.add(kind, fmt.Sprintf("%s has %.90q, of %d bytes", p.name, line, len(line)))
	}
	name, _, ok := identify(line)
	if ok && !strings.HasPrefix(name, l.agent+"-") {
		complain(misdelivered)
		return
	}
	st, number, e := l.find(line)
	if e == nil || e.attempts == 0 || !bytes.Equal(line, e.line(st.name, number)) {
		complain(damaged)
		return
	}
	if e.class == noise || e.firstRun > p.lastRun {
		complain(misdelivered)
		return
	}
	for _, c := range p.deliveries(st, e) {
		if !belongs(st.source, e.event, c, p.setAside) {
			complain(misdelivered)
			return
		}
		e.seen[c.index] = true
		e.copies[c.index]++
	}
}

// belongs reports whether an event may leave by a channel, to be delivered or else set aside.
func belongs(s *source, e event, c *channel, setAside bool) bool {
	switch {
	case !slices.Contains(s.route(e), c):
		return false
	case setAside:
		return s.maySetAside(e, c)
	}
	return e.class != undated || !s.needsTime
}

// doubt records that a sink may not have had the answer for these lines.
func (l *ledger) doubt(lines [][]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range lines {
		_, _, e := l.find(line)
		if e != nil {
			e.sentTwice = true
		}
	}
}

func (l *ledger) killedBetween(first, last int) bool {
	return slices.ContainsFunc(l.killed, func(run int) bool { return first <= run && run <= last })
}

// mayBeLost reports whether a kill can have found the event only in memory or in a socket.
// That needs a kill of the very run that accepted it, since a clean stop puts it on disk.
func (l *ledger) mayBeLost(s *source, e *entry, c *channel) bool {
	volatile := c.typ != fileChannel || s.typ == syslogSource
	return e.accepted && volatile && !s.readsAgain() && l.killedBetween(e.attemptRun, e.acceptedRun)
}

// mayRepeat excuses no kill on the way through a file channel to files.
func (l *ledger) mayRepeat(e *entry, c *channel) bool {
	// The set-aside store is written before the commit, and is not cut back.
	exact := c.typ == fileChannel && c.writesOnlyFiles() && e.class != undated && e.firstRun > c.noteLostInRun
	return e.sentTwice || !exact && l.killedBetween(e.firstRun, l.run)
}

// routesEdited excuses what a multiplexing source reads again after a kill, since its claims
// count only under the rules that they were made with.
func (l *ledger) routesEdited(st *stream) {
	if !st.source.multiplexing || !st.source.readsAgain() || !l.wasJustKilled() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for n := range st.entries {
		if e := &st.entries[n]; e.attempts > 0 && e.firstRun < l.run {
			e.sentTwice = true
		}
	}
}

// wasJustKilled reports whether the last run ended in a kill.
func (l *ledger) wasJustKilled() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.killed, l.run-1)
}

// length returns how many events a stream has so far.
func (l *ledger) length(st *stream) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(st.entries)
}

// outstanding returns how many of a stream's first events have yet to leave by a channel.
// Those that may be set aside count only if the caller looks in the stores.
func (l *ledger) outstanding(st *stream, length int, c *channel, withSetAside bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := st.source
	count := 0
	for n := range length {
		e := &st.entries[n]
		switch {
		case e.seen[c.index], !slices.Contains(s.route(e.event), c), l.mayBeLost(s, e, c):
		case e.class == delayed && c.hasBlockedBucket():
		case s.maySetAside(e.event, c) && !withSetAside:
		default:
			count++
		}
	}
	return count
}

func (l *ledger) largestEvent() (bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, st := range l.streams {
		for _, e := range st.entries {
			bytes = max(bytes, e.padding+lineOverhead)
		}
	}
	return bytes
}

// mostHeld returns the most bytes that a channel can rightly have had in memory.
func (l *ledger) mostHeld(c *channel) int {
	if c.typ == fileChannel {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var total, largest int
	for _, st := range l.streams {
		for _, e := range st.entries {
			if slices.Contains(st.source.route(e.event), c) {
				total += e.padding + lineOverhead
				largest = max(largest, e.padding+lineOverhead)
			}
		}
	}
	capacity := cmp.Or(c.capacity, defaultCapacity[c.typ])
	return min(total, capacity*largest, cmp.Or(c.byteCapacity, defaultByteCapacity))
}

// audit reports what is lost or repeated, once every place has been counted.
func (l *ledger) audit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, st := range l.streams {
		for _, c := range st.source.channels {
			l.auditPath(st, c)
		}
	}
}

func (l *ledger) auditPath(st *stream, c *channel) {
	s := st.source
	found := map[faultKind][]int{}
	for n := range st.entries {
		e := &st.entries[n]
		copies := e.copies[c.index]
		isOwed := e.accepted && slices.Contains(s.route(e.event), c) && !l.mayBeLost(s, e, c)
		switch {
		case copies > 1 && !l.mayRepeat(e, c):
			found[repeated] = append(found[repeated], n)
		case copies == 0 && isOwed && s.maySetAside(e.event, c):
			found[lostAside] = append(found[lostAside], n)
		case copies == 0 && isOwed:
			found[lost] = append(found[lost], n)
		}
	}
	for kind, numbers := range found {
		first, last := numbers[0], numbers[len(numbers)-1]
		l.faults.add(kind, fmt.Sprintf("%d of %d events of %s (%s) by %s (%s), from number %d (%s, sent in run %d) to %d (run %d)",
			len(numbers), len(st.entries), st.name, s.typ, c.id, c.typ,
			first, st.entries[first].class, st.entries[first].firstRun, last, st.entries[last].firstRun))
	}
}
