package parse

import (
	"bytes"
	"time"
)

// scanMultiport is the parser of multiport_syslogtcp. It needs a priority, a
// real time and a host, which is any word.
func (p *Parser) scanMultiport(line []byte, m *message) bool {
	level, priority, text, ok := scanPriority(line, 5)
	if !ok || len(text) < 3 {
		return false
	}
	if m.level, m.priority = level, priority; text[0] == '1' && text[1] == ' ' {
		m.version, text = text[:1:1], text[2:]
	}
	var (
		t    stamp
		size int
	)
	switch {
	case text[0] == '-':
		size, m.millis = 1, p.text(p.clock.now.UnixMilli())
	case isUpper(text[0]):
		size = t.scanBSD(text)
	default:
		// The word must go on after the time. If that is no offset, it is UTC.
		word := bytes.IndexByte(text, ' ')
		if size = t.scanISO(text[:max(word, 0)]); size == 0 || !t.zoned && (size == word || bytes.IndexByte([]byte("+-."), text[size]) >= 0) {
			return false
		}
		size = word
	}
	if size == 0 || size == len(text) || m.millis == nil && !t.real() {
		return false
	}
	rest := text[size+1:]
	end := bytes.IndexByte(rest, ' ')
	if end < 0 {
		return false
	}
	if m.millis == nil {
		m.millis = p.millis(&t, time.UTC)
	}
	m.stamp, m.host, m.body, m.standard = text[:size], rest[:end:end], rest[end+1:], true
	return true
}
