// Package datetime is what compiled Joda-Time and SimpleDateFormat patterns
// call. Names are English, and the calendar is Gregorian for all time.
package datetime

import "time"

// Parser reads a time as milliseconds since 1970. Text without a zone is in
// time.Local. An error is a *ParseError. A Parser is safe for concurrent use.
type Parser func(text []byte) (millis int64, err error)

// ZonedParser is a Parser for which the caller gives the zone of text without one.
type ZonedParser func(text []byte, loc *time.Location) (millis int64, err error)

// Formatter appends t as it reads in its own zone. It is safe for concurrent use.
type Formatter func(dst []byte, t time.Time) []byte

const secondsPerDay = 24 * 60 * 60

// offsetsAround returns the offsets, in seconds, at which a wall clock reading
// might have been taken: the one in force a day before, and a day after. The
// reading is in seconds since 1970, as if it were in UTC.
func offsetsAround(wall int64, loc *time.Location) (before, after int64) {
	return offsetAt(wall-secondsPerDay, loc), offsetAt(wall+secondsPerDay, loc)
}

func offsetAt(unix int64, loc *time.Location) int64 {
	_, offset := time.Unix(unix, 0).In(loc).Zone()
	return int64(offset)
}

// FromWall returns the Unix time of a wall clock reading in loc, which is given
// as if it were in UTC. It chooses as java.util.Calendar does: a reading that
// occurs twice is the later one, and one that is skipped moves forward.
func FromWall(wall int64, loc *time.Location) int64 {
	before, after := offsetsAround(wall, loc)
	if before == after || offsetAt(wall-after, loc) == after {
		return wall - after
	}
	return wall - before
}
