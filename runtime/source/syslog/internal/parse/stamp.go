package parse

import (
	"time"

	"github.com/flumec/flumec/runtime/datetime"
)

// stamp is a time as a message writes it.
type stamp struct {
	date
	second         int // of the day
	milli          int
	fractionDigits int
	offset         int // in seconds, if zoned
	zoned          bool
	overflows      bool // The hour, the minute or the second is out of range.
}

type date struct {
	year, month, day int // The month is 0 if its name is unknown.
	yearless         bool
}

// two reads two digits, or returns a negative number.
func two(p []byte) int {
	if !isDigit(p[0]) || !isDigit(p[1]) {
		return -1 << 20
	}
	return int(p[0]-'0')*10 + int(p[1]-'0')
}

// scanClock reads hh:mm:ss.
func (t *stamp) scanClock(p []byte) bool {
	if len(p) < 8 || p[2] != ':' || p[5] != ':' {
		return false
	}
	hour, minute, second := two(p), two(p[3:]), two(p[6:])
	t.second, t.overflows = hour*3600+minute*60+second, hour > 23 || minute > 59 || second > 59
	return hour|minute|second >= 0
}

// scanBSD reads "Dec  5 10:00:00", and returns its length or 0.
func (t *stamp) scanBSD(p []byte) int {
	if len(p) < len("Dec 5 10:00:00") || !isSpace(p[3]) {
		return 0
	}
	const names = "janfebmaraprmayjunjulaugsepoctnovdec"
	t.yearless = true
	for i := 0; i < len(names); i += 3 {
		if p[0]|0x20 == names[i] && p[1]|0x20 == names[i+1] && p[2]|0x20 == names[i+2] {
			t.month = i/3 + 1
			break
		}
	}
	i := 4
	if isSpace(p[i]) {
		i++
	}
	if !isDigit(p[i]) {
		return 0
	}
	if t.day = int(p[i] - '0'); isDigit(p[i+1]) {
		t.day = two(p[i:])
		i++
	}
	if !isSpace(p[i+1]) || !t.scanClock(p[i+2:]) {
		return 0
	}
	return i + 10
}

// scanISO reads "2024-12-05T10:00:00", then a fraction and a zone if they are
// there, and returns the length or 0.
func (t *stamp) scanISO(p []byte) int {
	size := len("2024-12-05T10:00:00")
	if len(p) < size || p[4] != '-' || p[7] != '-' || p[10]|0x20 != 't' || !t.scanClock(p[11:]) {
		return 0
	}
	if t.year, t.month, t.day = two(p)*100+two(p[2:]), two(p[5:]), two(p[8:]); t.year|t.month|t.day < 0 {
		return 0
	}
	if size+1 < len(p) && p[size] == '.' && isDigit(p[size+1]) {
		size++
		for scale := 100; size < len(p) && isDigit(p[size]); size, scale = size+1, scale/10 {
			t.milli += scale * int(p[size]-'0')
			t.fractionDigits++
		}
	}
	switch zone := p[size:]; {
	case len(zone) > 0 && zone[0] == 'Z':
		t.zoned = true
		size++
	case len(zone) >= 6 && (zone[0] == '+' || zone[0] == '-') && zone[3] == ':' && two(zone[1:])|two(zone[4:]) >= 0:
		if t.zoned, t.offset = true, two(zone[1:])*3600+two(zone[4:])*60; zone[0] == '-' {
			t.offset = -t.offset
		}
		size += 6
	}
	return size
}

// real reports whether the calendar has such a time.
func (t *stamp) real() bool {
	if t.overflows || t.month < 1 || t.month > 12 || t.day < 1 {
		return false
	}
	year := t.year
	if t.yearless {
		year = 2000 // Any leap year will do.
	}
	return t.day <= 28 || time.Date(year, time.Month(t.month), t.day, 0, 0, 0, 0, time.UTC).Day() == t.day
}

// clock is the present, and what was last worked out from it.
type clock struct {
	// read is nil, unless a test has set the time.
	read func() time.Time
	now  time.Time

	date     date
	midnight int64 // of date, as if in UTC; 0 if unknown
	millis   int64
	text     []byte // of millis, in the present batch
}

func (c *clock) tick() {
	now := time.Now
	if c.read != nil {
		now = c.read
	}
	before := c.now
	if c.now = now(); c.now.Unix()/3600 != before.Unix()/3600 {
		c.midnight = 0
	}
}

// start returns when a day began, as if in UTC. One with no year is in the
// twelve months that end a month from now.
func (c *clock) start(d date) int64 {
	if d != c.date || c.midnight == 0 {
		c.date = d
		if d.yearless {
			limit := c.now.UTC().AddDate(0, 1, 0)
			if d.year = limit.Year(); d.month*100+d.day > int(limit.Month())*100+limit.Day() {
				d.year--
			}
		}
		c.midnight = time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC).Unix()
	}
	return c.midnight
}

// millis returns the value of the timestamp header. A time with no zone is in loc.
func (p *Parser) millis(t *stamp, loc *time.Location) []byte {
	seconds := p.clock.start(t.date) + int64(t.second-t.offset)
	if !t.zoned && loc != time.UTC {
		seconds = datetime.FromWall(seconds, loc)
	}
	return p.text(seconds*1000 + int64(t.milli))
}

func (p *Parser) text(millis int64) []byte {
	if c := &p.clock; c.text == nil || c.millis != millis {
		c.millis, c.text = millis, p.decimal(millis)
	}
	return p.clock.text
}
