package regex

import "math"

// Limits on the work that generated code does for one input. A step is about
// one byte looked at, or one choice tried.
const (
	baseSteps    = 20_000_000
	stepsPerByte = 200
	// maxFrames bounds the calls that the rounds of repeated groups keep open.
	// At about 64 bytes each, they stay far below the limit of a Go stack.
	maxFrames = 500_000
	// maxMemoBits bounds the record of failures.
	maxMemoBits = 64 << 20
)

// A State keeps generated code from doing too much work on one input. It counts
// steps, and once there have been more than plain input needs, it records at
// which positions each choice has failed, so that none is tried twice. When the
// steps run out every choice fails at once, and the result is ErrTooComplex.
type State struct {
	steps     int // taken so far
	calm      int // the steps after which Failed has more to do than count
	limit     int
	frames    int
	positions int
	choices   int
	memo      []uint64 // a bit for each choice and position; empty while calm
}

// Start prepares for an input of n bytes and a pattern that records that many choices.
func (st *State) Start(n, choices int) {
	st.limit = int(min(baseSteps+stepsPerByte*int64(n), math.MaxInt/2))
	st.steps, st.calm, st.frames = 0, min(1000+8*n, st.limit), 0
	st.positions, st.choices, st.memo = n+1, choices, st.memo[:0]
}

// Spend counts n steps, and reports whether they have run out.
func (st *State) Spend(n int) bool {
	st.steps += n
	return st.steps > st.limit
}

// Scanned counts a scan from start to end, and returns end.
func (st *State) Scanned(start, end int) int {
	st.steps += end - start
	return end
}

// Take is c.Take, counted.
func (st *State) Take(c *Class, s []byte, i, n int) int {
	end, left := c.advance(s, i, n)
	if st.Spend(end-i) || left > 0 {
		return -1
	}
	return end
}

// Err returns ErrTooComplex if the steps have run out.
func (st *State) Err() error {
	if st.steps > st.limit {
		return ErrTooComplex
	}
	return nil
}

// Failed counts a step, and reports whether to give up on a choice at position i.
func (st *State) Failed(choice, i int) bool {
	st.steps++
	return st.steps > st.calm && st.recall(choice, i)
}

func (st *State) recall(choice, i int) bool {
	if st.steps > st.limit {
		return true
	}
	if len(st.memo) == 0 {
		if st.positions > maxMemoBits/st.choices {
			st.calm = st.limit
			return false
		}
		st.memo = append(st.memo, make([]uint64, st.choices*st.positions/64+1)...)
	}
	bit := choice*st.positions + i
	return st.memo[bit/64]>>(bit%64)&1 != 0
}

// Fail records that a choice has failed at position i, and returns false.
func (st *State) Fail(choice, i int) bool {
	if len(st.memo) > 0 {
		bit := choice*st.positions + i
		st.memo[bit/64] |= 1 << (bit % 64)
	}
	return false
}

// Revisited is Failed and Fail in one, for a position that the match is leaving
// behind: only a failure can bring it there again.
func (st *State) Revisited(choice, i int) bool {
	return st.Failed(choice, i) || st.Fail(choice, i)
}

// Enter begins a round of a repeated group that keeps up to n calls open, and
// reports whether there is room for it. Leave must follow either way.
func (st *State) Enter(n int) bool {
	if st.frames += n; st.frames > maxFrames {
		st.steps = st.limit + 1
	}
	return st.steps <= st.limit
}

// Leave ends what Enter began.
func (st *State) Leave(n int) { st.frames -= n }

// A Loop is how far a repeated group has got, if it has a count or can be empty.
// An empty round ends it, whatever the count.
type Loop struct {
	rounds int
	after  int // one past the position at which the last round began
}

// CanRepeat reports whether another round may begin at i.
func (l Loop) CanRepeat(i, most int) bool { return i >= l.after && l.rounds < most }

// CanStop reports whether the loop may end at i.
func (l Loop) CanStop(i, least int) bool { return i < l.after || l.rounds >= least }

// Round returns l with one more round, which begins at i.
func (l Loop) Round(i int) Loop { return Loop{l.rounds + 1, i + 1} }

// A Run is a stretch of positions about which a repeated class has learnt
// something: that a scan from any of them stops at the last, or that the rest of
// the pattern fails at them all. The zero value is empty.
type Run struct{ first, after int }

// Has reports whether i is in r.
func (r *Run) Has(i int) bool { return r.first <= i && i < r.after }

// Last returns the last position in r.
func (r *Run) Last() int { return r.after - 1 }

// Before cuts s where r begins, if a scan from i would get there.
func (r *Run) Before(s []byte, i int) []byte {
	if i < r.first {
		return s[:r.first]
	}
	return s
}

// Add makes r the positions from first to last, and its old ones if last is among them.
func (r *Run) Add(first, last int) {
	if r.Has(last) {
		r.first = min(r.first, first)
	} else {
		r.first, r.after = first, last+1
	}
}

// Untried returns last or, if that is in r, the position before r.
func (r *Run) Untried(s []byte, last int) int {
	if r.Has(last) {
		return Prev(s, r.first)
	}
	return last
}
