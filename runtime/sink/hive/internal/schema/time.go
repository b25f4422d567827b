package schema

import (
	"bytes"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// clock reads the numbers of a date or a time. As in Hive, they name a wall
// clock in no zone, and one that is too large carries over.
type clock struct {
	rest   []byte
	failed bool
}

func (c *clock) accept(mark byte) bool {
	found := len(c.rest) > 0 && c.rest[0] == mark
	if found {
		c.rest = c.rest[1:]
	}
	return found
}

// number reads from one digit up to most.
func (c *clock) number(most int) (n, digits int) {
	for ; digits < min(most, len(c.rest)) && c.rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int(c.rest[digits]-'0')
	}
	c.rest, c.failed = c.rest[digits:], c.failed || digits == 0
	return n, digits
}

// field reads a mark and one or two digits.
func (c *clock) field(mark byte) int {
	c.failed = !c.accept(mark) || c.failed
	n, _ := c.number(2)
	return n
}

// date returns seconds since 1970.
func (c *clock) date() int64 {
	year, _ := c.number(4)
	return time.Date(year, time.Month(c.field('-')), c.field('-'), 0, 0, 0, 0, time.UTC).Unix()
}

func (c *clock) done() bool { return !c.failed && len(c.rest) == 0 }

// parseDate ignores what follows a space.
func parseDate(text []byte) (days int64, ok bool) {
	text, _, _ = bytes.Cut(text, []byte(" "))
	c := clock{rest: text}
	days = c.date() / secondsPerDay
	return days, c.done()
}

func parseTimestamp(text []byte) (seconds int64, nanos int, ok bool) {
	c := clock{rest: text}
	if seconds = c.date(); c.done() {
		return seconds, 0, true
	}
	iso := c.accept('T')
	if !iso && !c.accept(' ') {
		return 0, 0, false
	}
	hour, _ := c.number(2)
	if seconds += int64(hour*3600 + c.field(':')*60); iso && c.done() {
		return seconds, 0, true
	}
	if seconds += int64(c.field(':')); c.accept('.') {
		var digits int
		for nanos, digits = c.number(9); digits < 9; digits++ {
			nanos *= 10
		}
	}
	return seconds, nanos, c.done()
}
