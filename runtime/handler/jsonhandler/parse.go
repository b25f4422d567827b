package jsonhandler

import (
	"bytes"
	"net/http"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

const maxDepth = 255

// parser reads events in place. Senders rely on what Gson forgives, so it does
// too: comments, single quotes or none, = and => for a colon, ; for a comma.
type parser struct {
	scanner
	batch   *event.Batch
	builder *intake.Builder
	depth   int
}

func parse(text []byte, b *event.Batch) error {
	p := parser{scanner: scanner{text: text}, batch: b, builder: intake.NewBuilder()}
	defer p.builder.Release()
	p.accept("\ufeff")
	p.peek()
	p.accept(")]}'\n")
	if p.peek() != '[' {
		p.expected("an array of events")
	}
	p.items(']', p.event)
	if p.peek(); p.at < len(text) {
		p.expected("nothing after the array")
	}
	return p.err
}

// items reads the array or the object that begins here.
func (p *parser) items(closer byte, item func()) {
	for more := p.open(closer); more; more = p.next(closer) {
		item()
	}
}

// open enters the array or the object that begins here, and reports whether it has an item.
func (p *parser) open(closer byte) bool {
	p.depth++
	if p.depth > maxDepth {
		p.fail(handler.Refuse(http.StatusBadRequest, "the JSON is nested more than %d deep", maxDepth))
	}
	if p.err != nil {
		return false
	}
	p.at++
	if jsonscan.At(p.text, p.at) == '"' || p.peek() != closer {
		return true
	}
	return p.next(closer)
}

// next passes what follows an item, and reports whether there is another.
func (p *parser) next(closer byte) bool {
	c := jsonscan.At(p.text, p.at)
	if c != ',' && c != closer {
		c = p.peek()
	}
	switch c {
	case ',', ';':
		p.at++
		return true
	case closer:
		p.at++
		p.depth--
	default:
		p.expected("a comma or " + string(closer))
	}
	return false
}

// name reads a name and what separates it from its value.
func (p *parser) name() []byte {
	name, _ := p.word()
	if p.takeAdjacent(':') {
		return name
	}
	p.peek()
	if !p.accept(":") && !p.accept("=>") && !p.accept("=") {
		p.expected("a colon")
	}
	return name
}

// value reads a string, a number or a boolean as text. It returns nil for null.
func (p *parser) value() []byte {
	if p.takeAdjacent('"') {
		return p.quoted('"')
	}
	text, quoted := p.word()
	switch {
	case quoted:
	case bytes.EqualFold(text, []byte("null")):
		return nil
	case bytes.EqualFold(text, []byte("true")), bytes.EqualFold(text, []byte("false")):
		for i := range text {
			text[i] |= 0x20
		}
	}
	return text
}

func (p *parser) event() {
	if p.peek() != '{' {
		p.expected("an event, which is an object")
	}
	var body []byte
	for more := p.open('}'); more; more = p.next('}') {
		switch p.member() {
		case bodyMember:
			body = p.value()
		case headersMember:
			p.headers()
		default:
			p.skip()
		}
	}
	p.limit(p.builder.Add(p.batch, body))
}

// member is a kind of member of an event.
type member uint8

const (
	otherMember member = iota
	bodyMember
	headersMember
)

// member is name for a member of an event.
func (p *parser) member() member {
	// The usual spellings take one comparison.
	if p.accept(`"body":`) {
		return bodyMember
	}
	if p.accept(`"headers":`) {
		return headersMember
	}
	switch string(p.name()) {
	case "body":
		return bodyMember
	case "headers":
		return headersMember
	}
	return otherMember
}

func (p *parser) headers() {
	p.builder.Reset()
	switch p.peek() {
	case '{':
		for more := p.open('}'); more; more = p.next('}') {
			p.header(p.name(), p.value())
		}
	case '[': // Pairs. PHP writes an empty map so.
		p.items(']', p.pair)
	default:
		if p.value() != nil {
			p.expected("an object of headers")
		}
	}
}

func (p *parser) pair() {
	var (
		parts [2][]byte
		count int
	)
	if p.peek() == '[' {
		p.items(']', func() {
			parts[count%2] = p.value()
			count++
		})
	}
	if count != 2 || parts[0] == nil {
		p.expected("a pair of a name and a value")
	}
	p.header(parts[0], parts[1])
}

func (p *parser) header(name, value []byte) {
	if before := p.builder.Len(); value != nil {
		if p.limit(p.builder.Set(name, value)); p.builder.Len() == before {
			p.fail(handler.Refuse(http.StatusBadRequest, "an event has the header %.80q twice", name))
		}
	}
}

func (p *parser) skip() {
	switch p.peek() {
	case '{':
		p.items('}', func() {
			p.name()
			p.skip()
		})
	case '[':
		p.items(']', func() {
			if c := p.peek(); c != ',' && c != ';' && c != ']' { // A gap stands for null.
				p.skip()
			}
		})
	default:
		p.word()
	}
}

func (p *parser) limit(err error) {
	if err != nil {
		p.fail(handler.Refuse(http.StatusRequestEntityTooLarge, "%v", err))
	}
}
