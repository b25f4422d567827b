package parse

import (
	"bytes"

	"github.com/flumec/flumec/runtime/internal/scan"
)

// Ending says what to make of text after the last whole message.
type Ending uint8

// The endings.
const (
	More   Ending = iota // It is the start of a message.
	Broken               // No more can be waited for, perhaps within a message.
)

const (
	// maxCountDigits bounds the length before a message.
	maxCountDigits = 9
	// After nulProbation bytes with no NUL, only the last nulWindow bytes of each
	// read are searched for one. That spares plain lines a second pass.
	nulProbation = 64 << 10
	nulWindow    = 4 << 10
)

// frameKind is one of RFC 6587's ways to tell where a message ends. A stream may
// change its way at any message.
type frameKind uint8

const (
	byLineFeed frameKind = iota
	byCount              // The length and a space come first.
	byNUL
)

// framing is what a stream has shown so far.
type framing struct {
	last       frameKind // of the last message
	owed       int       // bytes of a counted message that are yet to become events
	isRest     bool      // What comes next is the rest of a message that was cut.
	withoutNUL int       // bytes since the last NUL, up to nulProbation
	// These are set once the byte has been seen within a message. From then on, to be
	// the last byte of a read does not make it an end.
	innerNUL, innerLineFeed bool
}

// MayEnd reports whether Lines may find an event in text. That is what Lines last
// returned and all that has been read since, of which fresh is the latest.
func (p *Parser) MayEnd(text, fresh []byte) bool {
	if p.owed > 0 {
		return len(text) >= min(p.owed, p.MaxLine)
	}
	size, _ := p.scanCount(text)
	if size > 0 || len(text) >= p.MaxLine {
		return true
	}
	// An end just before the fresh bytes may have waited for the start of a message.
	recent := text[max(len(text)-len(fresh)-len("\n123456789 <123"), 0):]
	return bytes.IndexByte(recent, '\n') >= 0 || bytes.IndexByte(recent, 0) >= 0
}

// frames adds the messages of text, and returns what follows them.
func (p *Parser) frames(text []byte, ending Ending) []byte {
	hasNUL := p.findsNUL(text)
	decodable := !p.Multiport || p.Charset.IsUTF8() && scan.ValidUTF8(text[:bytes.LastIndexByte(text, '\n')+1])
	var feeds scan.LineFeeds
	feeds.Reset(text)
	for len(text) > 0 {
		size, used := p.scanCount(text)
		switch {
		case size > 0:
			p.owed = size
			p.last = byCount
		case used > 0 && ending == More:
			return text // It may yet turn out to be a count.
		case p.owed > 0:
			used = p.counted(text, ending)
		case hasNUL || p.last == byNUL:
			used = p.delimited(text, ending, decodable)
		default:
			used = p.lines(text, &feeds, ending, decodable)
		}
		if used == 0 {
			break
		}
		text = text[used:]
	}
	return text
}

func (p *Parser) findsNUL(text []byte) bool {
	searched := text
	if p.withoutNUL >= nulProbation {
		searched = text[max(len(text)-nulWindow, 0):]
	}
	if bytes.IndexByte(searched, 0) >= 0 {
		p.withoutNUL = 0
		return true
	}
	p.withoutNUL = min(p.withoutNUL+len(text), nulProbation)
	return false
}

// scanCount reads the length before a message, and returns it with the size of its
// digits and space. If text ends too soon to tell, the length is 0 and the size is not.
//
// A plain line may begin with a number too. So a priority must follow, unless the
// last message was counted.
func (p *Parser) scanCount(text []byte) (length, size int) {
	if p.owed > 0 || p.isRest {
		return 0, 0
	}
	return scanCount(text, p.last != byCount)
}

func scanCount(text []byte, needsPriority bool) (length, size int) {
	if len(text) == 0 || text[0] == '0' {
		return 0, 0
	}
	for size < min(len(text), maxCountDigits) && isDigit(text[size]) {
		length = length*10 + int(text[size]-'0')
		size++
	}
	switch {
	case size == len(text):
		return 0, size
	case size == 0 || text[size] != ' ':
		return 0, 0
	}
	size++
	message := text[size:]
	switch {
	case !needsPriority || hasPriority(message):
		return length, size
	case mayGetPriority(message):
		return 0, size
	}
	return 0, 0
}

func hasPriority(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	_, _, _, ok := scanPriority(text, 3)
	return ok
}

// mayGetPriority reports whether text is a priority that lacks its end.
func mayGetPriority(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	return len(text) <= len("<123") && text[0] == '<' && len(bytes.TrimLeft(text[1:], "0123456789")) == 0
}

// beginsMessage reports whether text begins with a priority, or a count and a priority.
func beginsMessage(text []byte) bool {
	length, _ := scanCount(text, true)
	return length > 0 || hasPriority(text)
}

// counted adds the counted message that begins text, or as much as MaxLine allows.
// Like the two that follow, it returns the bytes used, which are 0 if it needs more.
func (p *Parser) counted(text []byte, ending Ending) int {
	size := min(p.owed, p.MaxLine)
	if len(text) < size && ending == More {
		return 0
	}
	size = min(size, len(text))
	p.owed -= size
	if p.owed > 0 {
		p.piece(text[:size])
	} else {
		p.whole(text[:size])
	}
	return size
}

// lines adds messages that end in a line feed, up to one that may be counted.
// Text is an end of what feeds searches.
func (p *Parser) lines(text []byte, feeds *scan.LineFeeds, ending Ending, decodable bool) int {
	rest := text
	for len(rest) > 0 {
		// Each line after the first is looked at by frames, if it begins with a digit.
		if isDigit(rest[0]) && len(rest) < len(text) {
			break
		}
		end := feeds.Index(rest)
		if end < 0 || end >= p.MaxLine {
			if len(rest) < p.MaxLine && ending == More {
				break
			}
			end = min(len(rest), p.MaxLine)
			p.piece(rest[:end])
			p.isRest = true
			rest = rest[end:]
			continue
		}
		if end > 0 {
			line := rest[:end:end]
			if decodable || p.decodes(line) {
				p.line(line, false)
			} else {
				p.addInvalid(line)
			}
			p.last = byLineFeed
		}
		p.isRest = false
		rest = rest[end+1:]
	}
	return len(text) - len(rest)
}

// delimited is for a stream that has NULs. Both they and line feeds may end a
// message or lie within one, as in a stack trace, so what follows them decides.
func (p *Parser) delimited(text []byte, ending Ending, decodable bool) int {
	end := p.findEnd(text, ending)
	if end >= 0 && text[end] == 0 {
		p.endedByNUL(text[:end])
		return end + 1
	}
	if end >= 0 {
		text = text[:end+1]
		p.innerNUL = p.innerNUL || bytes.IndexByte(text, 0) >= 0
	} else if p.last == byNUL && ending == More && (p.innerLineFeed || text[len(text)-1] != '\n') {
		// The message most likely ends in a NUL that is yet to come.
		if len(text) < p.MaxLine {
			return 0
		}
		p.piece(text[:p.MaxLine])
		p.isRest = true
		return p.MaxLine
	}
	var feeds scan.LineFeeds
	feeds.Reset(text)
	used := 0
	for used < len(text) {
		n := p.lines(text[used:], &feeds, ending, decodable)
		if n == 0 {
			break
		}
		used += n
	}
	return used
}

// findEnd returns the place of the first NUL or line feed that clearly ends a message, or -1.
func (p *Parser) findEnd(text []byte, ending Ending) int {
	for i, c := range text {
		if c != 0 && c != '\n' {
			continue
		}
		next := text[i+1:]
		if beginsMessage(next) {
			return i
		}
		endsRead := len(next) == 0 && (!p.innerNUL || ending == Broken)
		if c == 0 && (p.last == byNUL || endsRead) {
			return i
		}
	}
	return -1
}

func (p *Parser) endedByNUL(message []byte) {
	message = bytes.TrimLeft(message, "\n")
	p.last = byNUL
	p.isRest = false
	p.innerLineFeed = p.innerLineFeed || bytes.IndexByte(message, '\n') >= 0
	for len(message) > p.MaxLine {
		p.piece(message[:p.MaxLine])
		message = message[p.MaxLine:]
	}
	p.whole(message)
}
