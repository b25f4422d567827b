//go:build linux

package simulation

import (
	"bytes"
	"fmt"
	"strconv"
)

// class says what an event tempts the agent to do. It is the line's first word.
type class string

const (
	plain   class = "plain"
	noise   class = "noise"   // a filter drops it
	undated class = "undated" // whatever needs its time sets it aside
	delayed class = "delayed" // its hdfs bucket may be blocked, and then it waits
)

// event is all that is needed to write a line again, so any damage to one shows.
type event struct {
	class   class
	lane    int // 0 or 1, for a multiplexing selector
	padding int // in bytes
}

const (
	largestPadding = 4 << 20
	// lineOverhead is more than the words of a line and its headers take.
	lineOverhead = 150
)

// letters is where padding comes from. Each event begins at another letter.
var letters = bytes.Repeat([]byte("abcdefghijklmnopqrstuvwxyz"), largestPadding/26+2)

// line returns "CLASS LANE TIME STREAM NUMBER PADDING.", with no line feed.
func (e event) line(stream string, number int) []byte {
	millis := "1700000000000"
	if e.class == undated {
		millis = "never"
	}
	line := make([]byte, 0, lineOverhead+e.padding)
	line = fmt.Appendf(line, "%s %d %s %s %d ", e.class, e.lane, millis, stream, number)
	line = append(line, letters[number%26:][:e.padding]...)
	return append(line, '.')
}

// identify returns which event a line claims to be.
func identify(line []byte) (stream string, number int, ok bool) {
	words := bytes.SplitN(line, []byte(" "), 6)
	if len(words) < 6 {
		return "", 0, false
	}
	number, err := strconv.Atoi(string(words[4]))
	return string(words[3]), number, err == nil && number >= 0
}

// mix describes the events of a burst or a trickle.
type mix struct {
	padding int
	// Of each so many events, one is of that class. 0 means none.
	undatedEvery, delayedEvery int
	// keepEvery, if set, makes noise of all but one in so many.
	keepEvery int
}

func (m mix) event(number int) event {
	isEvery := func(n int) bool { return n > 0 && number%n == 0 }
	e := event{class: plain, lane: number / 3 % 2, padding: m.padding}
	switch {
	case m.keepEvery > 0 && !isEvery(m.keepEvery):
		e.class = noise
	case isEvery(m.delayedEvery):
		e.class = delayed
	case isEvery(m.undatedEvery):
		e.class = undated
	}
	// Events that stay behind are small, so that they never rightly fill anything.
	if e.class == delayed || e.class == undated {
		e.padding = 0
	}
	return e
}

func (m mix) String() string {
	text := fmt.Sprintf("padding %d", m.padding)
	if m.keepEvery > 0 {
		text += fmt.Sprintf(", 1 in %d kept", m.keepEvery)
	}
	if m.delayedEvery > 0 {
		text += fmt.Sprintf(", 1 in %d delayed", m.delayedEvery)
	}
	if m.undatedEvery > 0 {
		text += fmt.Sprintf(", 1 in %d undated", m.undatedEvery)
	}
	return text
}
