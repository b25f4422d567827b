package datetime

import (
	"fmt"
	"strconv"
	"time"
)

// Field is a part of a time that a pattern can name.
type Field uint8

// The fields.
const (
	Era Field = iota // 0 for BC, 1 for AD
	Century
	Year
	YearOfEra
	WeekYear
	Month
	Week
	DayOfYear
	Day
	Weekday // 1 for Monday
	HalfDay // 0 for AM
	Hour
	Hour1To24
	Hour0To11
	Hour1To12
	Minute
	Second
	Millisecond
	fieldCount
)

// maxYear keeps a time within an int64 of milliseconds.
const maxYear = 292_000_000

var fieldInfo = [fieldCount]struct {
	what      string
	low, high int
}{
	Era:         {"AD or BC", 0, 1},
	Century:     {"a century", 0, maxYear / 100},
	Year:        {"a year", -maxYear, maxYear},
	YearOfEra:   {"a year", 1, maxYear},
	WeekYear:    {"a year", -maxYear, maxYear},
	Month:       {"a month", 1, 12},
	Week:        {"a week", 1, 53},
	DayOfYear:   {"a day of the year", 1, 366},
	Day:         {"a day of the month", 1, 31},
	Weekday:     {"a day of the week", 1, 7},
	HalfDay:     {"AM or PM", 0, 1},
	Hour:        {"an hour from 0 to 23", 0, 23},
	Hour1To24:   {"an hour from 1 to 24", 1, 24},
	Hour0To11:   {"an hour from 0 to 11", 0, 11},
	Hour1To12:   {"an hour from 1 to 12", 1, 12},
	Minute:      {"a minute", 0, 59},
	Second:      {"a second", 0, 59},
	Millisecond: {"a fraction of a second", 0, 999},
}

// ParseError says why text is not a time.
type ParseError struct {
	Text   string // its first 100 bytes
	Offset int    // of the mistake, or -1 if the fields make no time together
	Msg    string
}

func (e *ParseError) Error() string {
	if e.Offset < 0 {
		return fmt.Sprintf("cannot read the time %q: %s", e.Text, e.Msg)
	}
	return fmt.Sprintf("cannot read the time %q: %s at byte %d", e.Text, e.Msg, e.Offset)
}

// scanner is what the dialects share. The first mistake is kept, and the steps
// after it find no text, so generated code need not check each one.
type scanner struct {
	text []byte
	pos  int

	values [fieldCount]int
	order  [fieldCount]uint16 // when each was set; 0 if it was not
	count  uint16

	loc       *time.Location // the zone that the text names, if any
	offset    int64          // in milliseconds
	hasOffset bool

	want    string // what was missing at failPos; empty until a step fails
	isText  bool   // want is literal text
	failPos int
}

// Start sets the text to read. It is the first call on a zero value.
func (s *scanner) Start(text []byte) { s.text = text }

func (s *scanner) set(f Field, value int) {
	s.count++
	s.values[f], s.order[f] = value, s.count
}

func (s *scanner) has(f Field) bool { return s.order[f] != 0 }

func (s *scanner) get(f Field, otherwise int) int {
	if s.has(f) {
		return s.values[f]
	}
	return otherwise
}

func (s *scanner) setOffset(millis int) { s.offset, s.hasOffset, s.loc = int64(millis), true, nil }

func (s *scanner) fail(at int, want string) {
	if s.want == "" {
		s.want, s.failPos = want, at
	}
	s.pos = len(s.text)
}

func (s *scanner) failLiteral(text string) {
	s.isText = s.isText || s.want == ""
	s.fail(s.pos, text)
}

func (s *scanner) syntaxError() error {
	if s.isText {
		return s.errorAt(s.failPos, "expected "+strconv.Quote(s.want))
	}
	return s.errorAt(s.failPos, "expected "+s.want)
}

func (s *scanner) errorAt(offset int, msg string) error {
	return &ParseError{Text: string(s.text[:min(len(s.text), 100)]), Offset: offset, Msg: msg}
}

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.pos < len(s.text) {
		return s.text[s.pos]
	}
	return 0
}

func (s *scanner) skip(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// sign reads + or -, and returns 1 or -1, or 0 if there is neither.
func (s *scanner) sign() int {
	switch {
	case s.skip('+'):
		return 1
	case s.skip('-'):
		return -1
	}
	return 0
}

// tooLarge is where digits stops counting. No field allows it.
const tooLarge = 1<<31 - 1

// digits reads at most limit digits, and returns their value and number.
func (s *scanner) digits(limit int) (value, n int) {
	rest := s.text[s.pos:]
	var sum int64
	for ; n < limit && n < len(rest) && rest[n]-'0' <= 9; n++ {
		sum = min(sum*10+int64(rest[n]-'0'), tooLarge)
	}
	s.pos += n
	return int(sum), n
}

func (s *scanner) hasPrefix(prefix string) bool {
	rest := s.text[s.pos:]
	return len(rest) >= len(prefix) && string(rest[:len(prefix)]) == prefix
}

// hasPrefixFold is like hasPrefix for a prefix of ASCII letters, in any case.
func (s *scanner) hasPrefixFold(prefix string) bool {
	rest := s.text[s.pos:]
	if len(rest) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if rest[i]|0x20 != prefix[i]|0x20 {
			return false
		}
	}
	return true
}

var (
	eraNames     = []string{"BC", "AD"}
	halfDayNames = []string{"AM", "PM"}
	weekdayNames = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	monthNames   = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
)

// name reads the name of one of f's values, whole or cut to three letters.
func (s *scanner) name(f Field) {
	names := monthNames
	switch f {
	case Era:
		names = eraNames
	case HalfDay:
		names = halfDayNames
	case Weekday:
		names = weekdayNames
	}
	first := s.peek() &^ 0x20
	for i, name := range names {
		short := name[:min(3, len(name))]
		if name[0] != first || !s.hasPrefixFold(short) {
			continue
		}
		if !s.hasPrefixFold(name) {
			name = short
		}
		s.pos += len(name)
		s.set(f, fieldInfo[f].low+i)
		return
	}
	s.fail(s.pos, fieldInfo[f].what)
}

// unixDay returns the days from 1970 to a date whose month and day may be out of
// their ranges.
func unixDay(year, month, day int) int64 {
	if year < 1 || month < 1 || month > 12 {
		return time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + int64(day-1)
	}
	// Counting from March puts the leap day last.
	y, m := uint64(year), uint64(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	const daysTo1970 = 719468
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day-1) - daysTo1970
}

// inCentury returns the first year from low on that ends in two digits.
func inCentury(low, twoDigits int) int { return low + (twoDigits-low%100+100)%100 }
