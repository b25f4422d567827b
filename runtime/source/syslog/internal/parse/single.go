package parse

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/flumec/flumec/runtime/regex"
)

// scanSingle is the parser of syslogtcp and syslogudp. Only the priority must be
// right: a line in no known layout is an event with a facility and a severity.
func (p *Parser) scanSingle(line []byte, m *message) bool {
	level, priority, rest, ok := scanPriority(line, 3)
	if m.level = level; !ok || p.Format.Regex != nil && p.scanCustom(line, m) {
		return ok
	}
	// A digit is the version, unless it begins the year.
	if len(rest) > 0 && isDigit(rest[0]) && p.scanLayout(rest[1:], m) {
		m.priority, m.version = priority, rest[:1:1]
	} else if p.scanLayout(rest, m) {
		m.priority = priority
	}
	return true
}

// scanLayout reads the time, the host and the body of RFC 3164 or RFC 5424. It
// changes m only if they are there.
func (p *Parser) scanLayout(text []byte, m *message) bool {
	if len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	var (
		t    stamp
		size int
	)
	switch {
	case len(text) < 4:
		return false
	case text[0] == '-':
		size = 1
	case isDigit(text[0]):
		if size = t.scanISO(text); t.fractionDigits > 6 {
			return false
		}
	case isUpper(text[0]) && isLower(text[1]) && isLower(text[2]):
		size = t.scanBSD(text)
	}
	if size == 0 || size+2 >= len(text) || !isSpace(text[size]) {
		return false
	}
	rest, end := text[size+1:], 1
	switch {
	case isWord(rest[0]) || rest[0] == ':':
		for end < len(rest) && (isWord(rest[end]) || rest[end] == '.' || rest[end] == '-' || rest[end] == '@') {
			end++
		}
		if rest[0] == ':' || end < len(rest) && rest[end] == ':' {
			end = scanIPv6(rest)
		}
	case rest[0] != '-' || t.yearless:
		return false
	}
	if end == 0 || end == len(rest) || !isSpace(rest[end]) {
		return false
	}
	if m.body, m.standard = rest[end+1:], true; rest[0] != '-' {
		m.host = rest[:end:end]
	}
	if size > 1 {
		if m.stamp = text[:size]; t.month > 0 || !t.yearless {
			m.millis = p.millis(&t, time.Local)
		}
	}
	return true
}

// scanIPv6 returns the size of the first word if that is an IPv6 address, or else 0.
// Any other word with a colon is the tag of a message that names no host.
func scanIPv6(text []byte) int {
	const longest = 64 // with a zone
	end := bytes.IndexByte(text[:min(len(text), longest)], ' ')
	if end < 0 || bytes.Count(text[:end], []byte{':'}) < 2 {
		return 0
	}
	if _, err := netip.ParseAddr(string(text[:end])); err != nil {
		return 0
	}
	return end
}

func isWord(c byte) bool { return isLower(c) || isDigit(c) || isUpper(c) || c == '_' }

// scanCustom tries the configured layout. A pattern that gives up on a line has
// not matched it, and the standard layouts have their turn.
func (p *Parser) scanCustom(line []byte, m *message) bool {
	p.formatMu.Lock()
	defer p.formatMu.Unlock()
	spans, _ := p.Format.Regex.Search(line, 0)
	if spans == nil {
		return false
	}
	group := func(i int) []byte {
		if 2*i >= len(spans) || spans[2*i] < 0 {
			return nil
		}
		return line[spans[2*i]:spans[2*i+1]:spans[2*i+1]]
	}
	m.priority, m.version, m.stamp, m.host, m.body = group(1), group(2), group(3), group(4), group(5)
	if text := m.stamp; text != nil && p.Format.DateFormat != nil {
		if p.Format.Search != nil {
			if replaced, ok, _ := regex.ReplaceAll(p.batch.Spare(2 * len(text))[:0], p.Format.Search, text, p.Format.Replace); ok {
				text = replaced
			}
		}
		if millis, err := p.Format.DateFormat(text); err == nil {
			m.millis = p.decimal(millis)
		}
	}
	return true
}
