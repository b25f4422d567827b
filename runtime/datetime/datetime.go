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
