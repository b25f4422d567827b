// Package parse makes events of syslog messages, in place.
//
// Flume has two parsers, which differ in the names of headers, in time zones and
// in what they forgive. Paths and selectors depend on those, so both are here.
package parse

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/source/syslog"
)

// Keep is the parts of a message that stay in the body.
type Keep uint8

const (
	keepPriority Keep = 1 << iota
	keepVersion
	keepTimestamp
	keepHostname
	keepAll
)

// KeepOf reads keepFields. Like Flume, it looks only for the words it knows.
func KeepOf(text string) (keep Keep) {
	if text = strings.ToLower(text); text == "all" || text == "true" {
		return keepAll
	}
	for i, word := range []string{"priority", "version", "timestamp", "hostname"} {
		if strings.Contains(text, word) {
			keep |= 1 << i
		}
	}
	return keep
}

// Rules are what the parsers of one port share.
type Rules struct {
	// Multiport chooses the parser of multiport_syslogtcp over that of the others.
	Multiport bool
	Keep      Keep
	// MaxLine is the size at which a line is cut.
	MaxLine int
	Charset charset.Charset // multiport only
	Format  syslog.Format   // not multiport

	formatMu sync.Mutex // A regex.Searcher serves one goroutine at a time.
}

// Parser parses one stream. It keeps no batch's memory between calls.
type Parser struct {
	*Rules
	// Extra are headers for every event. They must never change.
	Extra []event.Header
	// Invalid and Cut count messages, for the caller to report and reset.
	Invalid, Cut int

	batch *event.Batch
	clock clock
	heads *heads
	framing
}

// message is the parts of a line. One that the line lacks is nil.
type message struct {
	level                          int
	priority, version, stamp, host []byte
	millis                         []byte
	body                           []byte
	// standard is set if all but the body follows from the bytes before the body.
	standard bool
}

const statusHeader = "flume.syslog.status"

var (
	invalid    = []byte("Invalid")
	incomplete = []byte("Incomplete")
	// numbers are the facilities and severities that three digits can give.
	numbers = func() (all [125][]byte) {
		for i := range all {
			all[i] = []byte(strconv.Itoa(i))
		}
		return all
	}()
)

// Lines adds an event to b for each message of text, which is the next part of a
// stream and must last as long as b does. It returns what is left for the next call.
func (p *Parser) Lines(b *event.Batch, text []byte, ending Ending) (rest []byte) {
	p.begin(b)
	rest = p.frames(text, ending)
	p.end()
	return rest
}

// Datagram adds the one message of a datagram, which must last as long as b does.
func (p *Parser) Datagram(b *event.Batch, datagram []byte) {
	p.begin(b)
	p.whole(bytes.TrimSuffix(datagram, []byte{0}))
	p.end()
}

func (p *Parser) begin(b *event.Batch) {
	p.batch = b
	p.heads = headsPool.Get().(*heads)
	p.clock.tick()
}

// end lets go of the batch's memory.
func (p *Parser) end() {
	p.heads.release()
	p.batch, p.heads, p.clock.text = nil, nil, nil
}

// whole adds a message whose end is known. One final line feed is no part of it.
func (p *Parser) whole(text []byte) {
	text = slices.Clip(bytes.TrimSuffix(text, []byte{'\n'}))
	switch {
	case len(text) == 0:
	case !p.Multiport || p.Charset.IsUTF8() && scan.ValidUTF8(text) || p.decodes(text):
		p.line(text, false)
	default:
		p.addInvalid(text)
	}
}

// piece adds a part of a message that is too long, or lacks its end.
func (p *Parser) piece(text []byte) {
	p.Cut++
	p.line(slices.Clip(text), true)
}

func (p *Parser) decodes(line []byte) bool {
	_, err := p.Charset.AppendDecode(p.batch.Spare(3 * len(line))[:0], line, charset.Fail)
	return err == nil
}

func (p *Parser) line(line []byte, cut bool) {
	slot := slotOf(line)
	if known := &p.heads.slots[slot]; !cut && known.begins(line) {
		body := line[len(known.text):]
		if p.Keep == keepAll {
			body = line
		} else if len(known.kept) > 0 {
			body = p.batch.Use(len(append(append(p.batch.Spare(len(known.kept) + len(body))[:0], known.kept...), body...)))
		}
		p.batch.Add(known.headers, body)
		return
	}
	var (
		m  message
		ok bool
	)
	if p.Multiport {
		ok = p.scanMultiport(line, &m)
	} else {
		ok = p.scanSingle(line, &m)
	}
	if !ok {
		p.addInvalid(line)
		return
	}
	headers, body := p.headers(&m, cut), p.body(line, &m)
	if m.standard && !cut && len(m.body) > 0 {
		known := p.heads.claim(slot)
		known.text, known.kept, known.headers = line[:len(line)-len(m.body)], body[:len(body)-len(m.body)], headers
	}
	p.batch.Add(headers, body)
}

func (p *Parser) addInvalid(line []byte) {
	p.Invalid++
	h := p.batch.NewHeaders(3 + len(p.Extra))
	if !p.Multiport {
		h = add(add(h, "Facility", numbers[0]), "Severity", numbers[0])
	}
	p.batch.Add(p.withExtra(add(h, statusHeader, invalid)), line)
}

func (p *Parser) headers(m *message, cut bool) []event.Header {
	priority, version := "priority", "version"
	if p.Multiport {
		priority, version = "Priority", "Version"
	}
	count := 5 + len(p.Extra)
	if len(m.version) > 0 {
		count++
	}
	if cut {
		count++
	}
	h := add(p.batch.NewHeaders(count), "Facility", p.number(m.level/8))
	h = add(h, "Severity", numbers[m.level%8])
	if len(m.priority) > 0 {
		h = add(h, priority, m.priority)
	}
	if len(m.version) > 0 {
		h = add(h, version, m.version)
	}
	if m.millis != nil {
		h = add(h, "timestamp", m.millis)
	}
	if host := m.host; len(host) > 0 || p.Multiport {
		if !p.Charset.IsUTF8() {
			host, _ = p.Charset.AppendDecode(p.batch.Spare(4 * len(host))[:0], host, charset.Replace) // Only Fail fails.
			host = p.batch.Copy(host)
		}
		h = add(h, "host", host)
	}
	if cut {
		h = add(h, statusHeader, incomplete)
	}
	return p.withExtra(h)
}

// add appends a header for which there is room. Unlike append, it does not
// build the header on the stack first, which showed in profiles.
func add(h []event.Header, name string, value []byte) []event.Header {
	h = h[:len(h)+1]
	h[len(h)-1].Name, h[len(h)-1].Value = name, value
	return h
}

func (p *Parser) withExtra(h []event.Header) []event.Header {
	for _, extra := range p.Extra {
		h = event.Set(h, extra.Name, extra.Value)
	}
	return h
}

func (p *Parser) number(n int) []byte {
	if n < len(numbers) {
		return numbers[n]
	}
	return p.decimal(int64(n))
}

func (p *Parser) decimal(n int64) []byte {
	return p.batch.Use(len(strconv.AppendInt(p.batch.Spare(20)[:0], n, 10)))
}

// body puts back the parts that keepFields names. A message with nothing after
// its host keeps the whole line.
func (p *Parser) body(line []byte, m *message) []byte {
	switch {
	case p.Keep == keepAll, m.body == nil, len(m.body) == 0 && (p.Keep == 0 || p.Multiport):
		return line
	case p.Keep == 0:
		return m.body
	}
	body := p.batch.Spare(len(m.priority) + len(m.version) + len(m.stamp) + len(m.host) + len(m.body) + 8)[:0]
	if p.Keep&keepPriority != 0 {
		body = append(append(append(body, '<'), m.priority...), '>')
	}
	if p.Keep&keepVersion != 0 && len(m.version) > 0 {
		body = appendField(body, m.version)
	}
	if p.Keep&keepTimestamp != 0 {
		body = appendField(body, m.stamp)
	}
	if p.Keep&keepHostname != 0 {
		body = appendField(body, m.host)
	}
	if body = append(body, m.body...); len(body) == 0 {
		return line
	}
	return p.batch.Use(len(body))
}

func appendField(dst, field []byte) []byte {
	if field == nil {
		return append(dst, "- "...)
	}
	return append(append(dst, field...), ' ')
}

// scanPriority reads <N> with at most so many digits, and returns what follows.
func scanPriority(line []byte, maxDigits int) (level int, digits, rest []byte, ok bool) {
	if line[0] != '<' {
		return 0, nil, nil, false
	}
	end := 1
	for ; end < len(line) && end <= maxDigits && isDigit(line[end]); end++ {
		level = level*10 + int(line[end]-'0')
	}
	if end == 1 || end == len(line) || line[end] != '>' {
		return 0, nil, nil, false
	}
	return level, line[1:end:end], line[end+1:], true
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
