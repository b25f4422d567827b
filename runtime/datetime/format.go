package datetime

import (
	"strconv"
	"time"
)

// AppendInt appends n with zeros in front to make at least width digits.
func AppendInt(dst []byte, n, width int) []byte {
	if width == 2 && uint(n) < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for rest := n / 10; rest > 0; rest /= 10 {
		width--
	}
	for ; width > 1; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

// AppendFraction appends the first digits of the fraction of t's second, to the
// millisecond.
func AppendFraction(dst []byte, t time.Time, digits int) []byte {
	n := len(dst)
	dst = AppendInt(dst, t.Nanosecond()/1e6, 3)
	for range digits - 3 {
		dst = append(dst, '0')
	}
	return dst[:n+digits]
}

// OffsetStyle is a way to write a zone's offset.
type OffsetStyle uint8

// The styles.
const (
	Hours    OffsetStyle = iota // +08
	Compact                     // +0800
	Extended                    // +08:00
)

// AppendOffset appends the offset of t's zone.
func AppendOffset(dst []byte, t time.Time, style OffsetStyle) []byte {
	_, offset := t.Zone()
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = AppendInt(append(dst, sign), offset/3600, 2)
	switch style {
	case Hours:
		return dst
	case Extended:
		dst = append(dst, ':')
	}
	return AppendInt(dst, offset/60%60, 2)
}

// AppendISOOffset is like AppendOffset, but writes no offset as Z.
func AppendISOOffset(dst []byte, t time.Time, style OffsetStyle) []byte {
	if _, offset := t.Zone(); offset == 0 {
		return append(dst, 'Z')
	}
	return AppendOffset(dst, t, style)
}

// ZoneName returns the abbreviation of t's zone.
func ZoneName(t time.Time) string {
	name, _ := t.Zone()
	return name
}

// EraName returns BC or AD.
func EraName(year int) string {
	if year < 1 {
		return "BC"
	}
	return "AD"
}

// YearInEra counts years from 1 in both directions: year 0 is 1 BC.
func YearInEra(year int) int {
	if year < 1 {
		return 1 - year
	}
	return year
}

// HalfDayName returns AM or PM.
func HalfDayName(hour int) string {
	if hour < 12 {
		return "AM"
	}
	return "PM"
}

// ClockHour returns the hour on a dial that runs from 1 to size.
func ClockHour(hour, size int) int { return (hour+size-1)%size + 1 }

// ISOWeekday counts from 1 for Monday to 7 for Sunday.
func ISOWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// ISOWeek returns the number of t's week in ISO 8601.
func ISOWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

// ISOWeekYear returns the year to which ISOWeek belongs.
func ISOWeekYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

// USWeek returns the number of t's week, where weeks start on Sunday and the
// first is the one with 1 January.
func USWeek(t time.Time) int { return (saturday(t).YearDay() + 6) / 7 }

// USWeekYear returns the year to which USWeek belongs.
func USWeekYear(t time.Time) int { return saturday(t).Year() }

// USWeekOfMonth is like USWeek within t's month.
func USWeekOfMonth(t time.Time) int { return (t.Day() + 12 - int(t.Weekday())) / 7 }

func saturday(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day+int(time.Saturday-t.Weekday()), 0, 0, 0, 0, time.UTC)
}
