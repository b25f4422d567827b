package taildir

import "time"

// state is where a file stands. It changes only through the table below.
type state uint8

const (
	// following: a group matches its name.
	following state = iota
	// renamed: a group matches its new name. It is read to its end before its successor.
	renamed
	// draining: no group matches it. It is read to its end before its successor. If
	// it cannot be opened, its turn looks for a copy.
	draining
	// lingering: no group matches it, it has been read, and late writes are awaited.
	lingering
	// gone: it is not read. Its position is kept for a while, in case it comes back.
	gone
	// spent: it cannot come back. Its position is kept only until that is safe.
	spent
)

// change is something that happens to a file.
type change uint8

const (
	matched   change = iota // A group matches a name of it that is new to us.
	displaced               // It has lost its name, or has taken over another's position.
	caughtUp                // A turn has reached its end.
	givenUp                 // It has been quiet for long enough, or cannot be found.
	usedUp                  // It is deleted and read, or another has taken over its position.
	changes
)

// transitions gives the next state for each state and change.
var transitions = [...][changes]state{
	following: {matched: renamed, displaced: draining, caughtUp: following, givenUp: following, usedUp: following},
	renamed:   {matched: renamed, displaced: draining, caughtUp: following, givenUp: renamed, usedUp: renamed},
	draining:  {matched: renamed, displaced: draining, caughtUp: lingering, givenUp: gone, usedUp: spent},
	lingering: {matched: renamed, displaced: draining, caughtUp: lingering, givenUp: gone, usedUp: spent},
	gone:      {matched: renamed, displaced: draining, caughtUp: gone, givenUp: gone, usedUp: spent},
	spent:     {matched: spent, displaced: spent, caughtUp: spent, givenUp: spent, usedUp: spent},
}

// isNamed reports whether a group matches the file. Any other is a stray.
func (s state) isNamed() bool { return s == following || s == renamed }

// goesFirst reports whether the file's turn lasts until its end.
func (s state) goesFirst() bool { return s == renamed || s == draining }

// isOver reports whether the file gets no more turns.
func (s state) isOver() bool { return s == gone || s == spent }

// on moves the file to its next state.
func (f *file) on(c change) {
	next := transitions[f.state][c]
	if next != f.state {
		f.state = next
		f.entered = time.Now()
	}
}
