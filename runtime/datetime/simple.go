package datetime

import (
	"time"
)

// Simple reads text as a SimpleDateFormat does by default: a field out of range
// carries into the next, blanks may precede a field, and whatever follows the
// pattern is ignored. Generated code calls Start, then a method for each part of
// the pattern, then Millis.
type Simple struct {
	scanner
	twoDigitYear bool
	entire       bool
	abbreviation []byte // of a zone
}

// AnyWidth is the width of a number that no other follows at once.
const AnyWidth = 0

// Literal reads exactly text.
func (s *Simple) Literal(text string) {
	if !s.hasPrefix(text) {
		s.failLiteral(text)
		return
	}
	s.pos += len(text)
}

func (s *Simple) skipBlanks() {
	for s.peek() == ' ' || s.peek() == '\t' {
		s.pos++
	}
}

// Number reads an integer within width bytes, blanks and sign included.
func (s *Simple) Number(f Field, width int) { s.number(f, width) }

// number returns how many digits it read, or 0 if they had a sign.
func (s *Simple) number(f Field, width int) int {
	start, end := s.pos, len(s.text)
	if width != AnyWidth {
		end = start + width
	}
	s.skipBlanks()
	negative := s.skip('-')
	value, n := s.digits(end - s.pos)
	if n == 0 || end > len(s.text) || value == tooLarge || f == Year && value > maxYear {
		s.fail(start, fieldInfo[f].what)
		return 0
	}
	if negative {
		value, n = -value, 0
	}
	switch f {
	case Hour1To24:
		if f = Hour; value == 24 {
			value = 0
		}
	case Hour1To12:
		if f = Hour0To11; value == 12 {
			value = 0
		}
	case Weekday:
		if value < 1 || value > 7 {
			value-- // Java counts these from Sunday.
		}
	case Year:
		s.twoDigitYear = false
	}
	s.set(f, value)
	return n
}

// ShortYear is like Number, but two digits are a year within the century that
// began 80 years ago.
func (s *Simple) ShortYear(width int) {
	if s.number(Year, width) == 2 {
		s.twoDigitYear = true
	}
}

// Name reads the name of an Era, Month, Weekday or HalfDay, in any letter case.
func (s *Simple) Name(f Field) { s.name(f) }

// Zone reads an offset such as +0800 or GMT+8:00, or an abbreviation, which
// Millis resolves.
func (s *Simple) Zone() {
	s.skipBlanks()
	start, ok := s.pos, true
	switch c := s.peek(); {
	case c == '+' || c == '-':
		ok = s.signedOffset(2, Compact)
	case s.hasPrefixFold("GMT"):
		s.pos += 3
		s.setOffset(0)
		if c := s.peek(); c == '+' || c == '-' {
			ok = s.signedOffset(1, Extended)
		}
	default:
		for s.peek()|0x20-'a' < 26 {
			s.pos++
		}
		s.abbreviation, s.hasOffset = s.text[start:s.pos], false
		ok = s.pos > start
	}
	if !ok {
		s.fail(start, "a zone such as +0800, GMT+08:00 or UTC")
	}
}

// ISOOffset reads Z, or an offset in the given style.
func (s *Simple) ISOOffset(style OffsetStyle) {
	s.skipBlanks()
	start := s.pos
	if s.skip('Z') {
		s.setOffset(0)
	} else if !s.signedOffset(2, style) {
		s.fail(start, "Z or an offset")
	}
}

func (s *Simple) signedOffset(minHourDigits int, style OffsetStyle) bool {
	sign := s.sign()
	hours, n := s.digits(2)
	if sign == 0 || n < minHourDigits || hours > 23 || style == Extended && !s.skip(':') {
		return false
	}
	minutes := 0
	if style != Hours {
		if minutes, n = s.digits(2); n < 2 || minutes > 59 {
			return false
		}
	}
	s.setOffset(sign * (hours*60 + minutes) * 60_000)
	return true
}

// End reads as a morphline does: no text may be left, and a year of two digits is from 2000.
func (s *Simple) End() {
	if s.entire = true; s.pos < len(s.text) {
		s.fail(s.pos, "nothing more")
	}
}

// Millis returns the time that was read, which is in loc unless the text says
// otherwise.
func (s *Simple) Millis(loc *time.Location) (int64, error) {
	if s.want != "" {
		return 0, s.syntaxError()
	}
	if s.abbreviation != nil && !s.hasOffset && !s.resolveAbbreviation(loc) {
		return 0, s.errorAt(-1, "its zone is not UTC, GMT, a US zone or "+loc.String())
	}
	year := s.get(Year, 1970)
	if !s.twoDigitYear {
		return s.inYear(year, loc), nil
	}
	if s.entire {
		return s.inYear(2000+year, loc), nil
	}
	earliest := time.Now().In(loc).AddDate(-80, 0, 0)
	year = inCentury(earliest.Year(), year)
	millis := s.inYear(year, loc)
	if year == earliest.Year() && millis < earliest.UnixMilli() {
		millis = s.inYear(year+100, loc)
	}
	return millis, nil
}

// resolveAbbreviation prefers loc's own names, so CST in Shanghai is China's.
func (s *Simple) resolveAbbreviation(loc *time.Location) bool {
	text := scanner{text: s.abbreviation}
	is := func(name string) bool { return len(name) == len(s.abbreviation) && text.hasPrefixFold(name) }
	now := time.Now()
	for _, t := range [...]time.Time{now, now.Add(-182 * 24 * time.Hour), now.Add(-91 * 24 * time.Hour)} {
		if name, offset := t.In(loc).Zone(); is(name) {
			s.setOffset(offset * 1000)
			return true
		}
	}
	for _, z := range abbreviations {
		if is(z.name) {
			s.setOffset(z.hours * 3_600_000)
			return true
		}
	}
	return false
}

// inYear combines the other fields with a year. Of two that disagree, the one
// that was read later wins.
func (s *Simple) inYear(year int, loc *time.Location) int64 {
	if s.get(Era, 1) == 0 {
		year = 1 - year
	}
	day := unixDay(year, s.get(Month, 1), s.get(Day, 1))
	switch {
	case s.order[DayOfYear] > s.order[Day]:
		day = unixDay(year, 1, s.values[DayOfYear])
	case s.has(Weekday) && !s.has(Day):
		const thursday = 4 // 1 January 1970
		day += ((int64(s.values[Weekday])-thursday-day)%7 + 7) % 7
	}
	hour := int64(s.values[Hour])
	both := s.has(Hour0To11) && s.has(HalfDay)
	if !s.has(Hour) || both && max(s.order[Hour0To11], s.order[HalfDay]) > s.order[Hour] {
		hour = int64(s.values[Hour0To11]) + 12*int64(s.values[HalfDay])
	}
	millis := (day*secondsPerDay+hour*3600+int64(s.values[Minute])*60+int64(s.values[Second]))*1000 + int64(s.values[Millisecond])
	if s.hasOffset {
		return millis - s.offset
	}
	wall := time.UnixMilli(millis).Unix()
	return millis + (FromWall(wall, loc)-wall)*1000
}
