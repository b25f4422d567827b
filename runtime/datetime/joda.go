package datetime

import (
	"time"
	"unicode"
	"unicode/utf8"
)

// Joda reads text as Joda-Time does: strictly, and to its end. Generated code
// calls Start, then a method for each part of the pattern, then Millis.
type Joda struct{ scanner }

// Literal reads text in any letter case.
func (s *Joda) Literal(text string) {
	if len(text) == 1 && s.pos < len(s.text) && s.text[s.pos] == text[0] {
		s.pos++
		return
	}
	s.foldedLiteral(text)
}

func (s *Joda) foldedLiteral(text string) {
	pos := s.pos
	for _, want := range text {
		r, size := utf8.DecodeRune(s.text[pos:])
		if size == 0 || r != want && unicode.ToUpper(r) != unicode.ToUpper(want) {
			s.failLiteral(text)
			return
		}
		pos += size
	}
	s.pos = pos
}

// Number reads from one to limit digits. Year and WeekYear may have a sign.
func (s *Joda) Number(f Field, limit int) {
	start, sign := s.pos, 0
	if rest := s.text[start:]; limit == 2 && len(rest) >= 2 && rest[0]-'0' <= 9 && rest[1]-'0' <= 9 {
		s.pos += 2
		s.setChecked(f, int(rest[0]-'0')*10+int(rest[1]-'0'), start, true)
		return
	}
	if (f == Year || f == WeekYear) && limit > 1 {
		sign = s.sign()
	}
	value, n := s.digits(limit)
	if sign < 0 {
		value = -value
	}
	s.setChecked(f, value, start, n > 0)
}

func (s *Joda) setChecked(f Field, value, start int, ok bool) {
	if info := &fieldInfo[f]; !ok || value < info.low || value > info.high {
		s.fail(start, info.what)
		return
	}
	// Two ways to count the same hour share a place, so the later one wins.
	switch f {
	case Hour1To24:
		f, value = Hour, value%24
	case Hour1To12:
		f, value = Hour0To11, value%12
	}
	s.set(f, value)
}

// TwoDigitYear reads two digits as a year from 80 years ago to 19 ahead.
func (s *Joda) TwoDigitYear(f Field) {
	start := s.pos
	value, n := s.digits(2)
	s.setChecked(f, inCentury(time.Now().Year()-80, value), start, n == 2)
}

// ShortYear is like TwoDigitYear, but takes any other number as it stands.
func (s *Joda) ShortYear(f Field) {
	start, sign := s.pos, s.sign()
	value, n := s.digits(len(s.text))
	switch {
	case sign < 0:
		value = -value
	case sign == 0 && n == 2:
		value = inCentury(time.Now().Year()-80, value)
	}
	s.setChecked(f, value, start, n > 0)
}

// Fraction reads from one to limit digits of a fraction of a second.
func (s *Joda) Fraction(limit int) {
	start := s.pos
	millis, ok := s.thousandths(min(limit, 3))
	s.digits(limit - 3)
	s.setChecked(Millisecond, millis, start, ok)
}

func (s *Joda) thousandths(limit int) (int, bool) {
	value, n := s.digits(limit)
	return value * [...]int{0, 100, 10, 1}[n], n > 0
}

// Name reads the name of an Era, Month, Weekday or HalfDay, in any letter case.
func (s *Joda) Name(f Field) {
	switch {
	case f == Era && s.hasPrefix("BCE"):
		s.pos += 3
		s.set(Era, 0)
	case f == Era && s.hasPrefix("CE"):
		s.pos += 2
		s.set(Era, 1)
	default:
		s.name(f)
	}
}

// Offset reads Z, or a sign and hours, which minutes, seconds and a fraction may
// follow, all with separators or all without.
func (s *Joda) Offset() {
	start := s.pos
	if s.skip('Z') || s.skip('z') {
		s.setOffset(0)
		return
	}
	sign := s.sign()
	millis, ok := s.offsetSize()
	if sign == 0 || !ok {
		s.fail(start, "an offset such as +0800")
		return
	}
	s.setOffset(sign * millis)
}

func (s *Joda) offsetSize() (millis int, ok bool) {
	hours, n := s.digits(2)
	if n < 2 || hours > 23 {
		return 0, false
	}
	millis = hours * 3_600_000
	separated := s.peek() == ':'
	for _, unit := range [...]int{60_000, 1000} {
		if separated && !s.skip(':') {
			return millis, true
		}
		value, n := s.digits(2)
		if n < 2 || value > 59 {
			return millis, n == 0 && !separated
		}
		millis += value * unit
	}
	if separated && !s.skip('.') && !s.skip(',') {
		return millis, true
	}
	fraction, ok := s.thousandths(3)
	return millis + fraction, ok || !separated
}

// ZoneName reads UT, UTC, GMT or the abbreviation of a zone of the mainland USA.
// That names the zone and not its offset, so PST in July is daylight time.
func (s *Joda) ZoneName() {
	for _, z := range abbreviations {
		if s.hasPrefix(z.name) {
			if loc := findZone([]byte(z.id)); loc != nil {
				s.pos += len(z.name)
				s.loc, s.hasOffset = loc, false
				return
			}
		}
	}
	s.fail(s.pos, "UTC, GMT or a US zone such as PST")
}

// ZoneID reads the longest name of a zone in the database.
func (s *Joda) ZoneID() {
	rest := s.text[s.pos:]
	n := 0
	for n < len(rest) && n < maxZoneIDLen && isZoneIDByte(rest[n]) {
		n++
	}
	for ; n > 1; n-- {
		if loc := findZone(rest[:n]); loc != nil {
			s.pos += n
			s.loc, s.hasOffset = loc, false
			return
		}
	}
	s.fail(s.pos, "a zone such as Asia/Shanghai")
}

// Millis returns the time that was read, which is in loc unless the text says
// otherwise. A reading that occurs twice is the earlier one.
func (s *Joda) Millis(loc *time.Location) (int64, error) {
	if s.pos < len(s.text) {
		s.fail(s.pos, "the end")
	}
	if s.want != "" {
		return 0, s.syntaxError()
	}
	day, ok := s.day()
	if !ok {
		return 0, s.errorAt(-1, "there is no such date")
	}
	hour := s.get(Hour, 12*s.values[HalfDay])
	if s.has(Hour0To11) {
		hour = hour/12*12 + s.values[Hour0To11]
	}
	wall := day*secondsPerDay + int64(hour*3600+s.values[Minute]*60+s.values[Second])
	fraction := int64(s.values[Millisecond])
	if s.hasOffset {
		return wall*1000 + fraction - s.offset, nil
	}
	if s.loc != nil {
		loc = s.loc
	}
	offset, after := offsetsAround(wall, loc)
	if offset != after && offsetAt(wall-offset, loc) != offset {
		if offsetAt(wall-after, loc) != after {
			return 0, s.errorAt(-1, "the clocks skipped it in "+loc.String())
		}
		offset = after
	}
	return (wall-offset)*1000 + fraction, nil
}

// day returns the date as days since 1970.
func (s *Joda) day() (int64, bool) {
	byWeek := s.has(WeekYear) || s.has(Week) || s.has(DayOfYear) || s.has(Weekday)
	switch {
	case s.order[YearOfEra] > s.order[Year] && s.get(Era, 1) == 0:
		s.set(Year, 1-s.values[YearOfEra])
	case s.order[YearOfEra] > s.order[Year]:
		s.set(Year, s.values[YearOfEra])
	case s.has(Year) || s.has(WeekYear):
	case s.has(Century):
		s.set(Year, 100*s.values[Century])
	case s.has(Era):
		s.set(Year, s.values[Era])
	case byWeek || s.has(Month) || s.has(Day):
		s.set(Year, 2000) // A leap year, so that any day is valid.
	}
	if byWeek {
		return s.dayByFields()
	}
	year, month, day := s.get(Year, 1970), s.get(Month, 1), s.get(Day, 1)
	n := unixDay(year, month, day)
	return n, day <= 28 || n < unixDay(year, month+1, 1)
}

// dayByFields settles fields that can contradict each other, such as a date and
// a weekday. Joda-Time sets them from the largest down, each time moving to the
// start of that year, month or week. As a smaller field can undo a larger one,
// it then sets them all again, and moves to the start only after the last.
func (s *Joda) dayByFields() (int64, bool) {
	last := fieldCount - 1
	for !s.has(last) {
		last--
	}
	t := time.Unix(0, 0).UTC()
	for pass := range 2 {
		for _, f := range [...]Field{Year, WeekYear, Month, Week, DayOfYear, Day, Weekday} {
			if !s.has(f) {
				continue
			}
			var ok bool
			if t, ok = withField(t, f, s.values[f], pass == 0 || f == last); !ok {
				return 0, false
			}
		}
	}
	return t.Unix() / secondsPerDay, true
}

// withField changes one field of the date t, and keeps the smaller ones as far as
// they fit, or with toStart sets them to their first values.
func withField(t time.Time, f Field, value int, toStart bool) (time.Time, bool) {
	date := func(year, month, day int) time.Time {
		return time.Unix(unixDay(year, month, day)*secondsPerDay, 0).UTC()
	}
	year, m, day := t.Date()
	month := int(m)
	switch f {
	case Year, Month:
		if f == Month {
			month = value
		} else if year = value; toStart {
			month = 1
		}
		if toStart {
			day = 1
		}
		return date(year, month, min(day, date(year, month+1, 0).Day())), true
	case WeekYear, Week:
		year, week := t.ISOWeek()
		weekday := ISOWeekday(t)
		if f == Week {
			week = value
		} else if year = value; toStart {
			week = 1
		}
		if toStart {
			weekday = 1
		}
		// 4 January is always in the first week, and 28 December in the last.
		weeks := ISOWeek(date(year, 12, 28))
		return date(year, 1, 4+7*(min(week, weeks)-1)+weekday-ISOWeekday(date(year, 1, 4))), f == WeekYear || week <= weeks
	case DayOfYear:
		t = date(year, 1, value)
		return t, t.Year() == year
	case Day:
		t = date(year, month, value)
		return t, t.Month() == m
	}
	return date(year, month, day+value-ISOWeekday(t)), true
}
