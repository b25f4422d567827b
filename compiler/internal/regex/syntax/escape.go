package syntax

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// lineBreak is \R.
var lineBreak = New(Alternate, text("\r\n"), char(shorthand('v', 0)))

// escape reads a backslash and what follows it, outside a class.
func (p *parser) escape() *Node {
	start := p.pos
	p.pos++
	if set, ok := p.setEscape(); ok {
		return char(set)
	}
	switch c := p.take(); c {
	case 'A':
		return New(Begin)
	case 'z':
		return New(End)
	case 'Z':
		return p.anchor('$', false)
	case 'G':
		return New(LastEnd)
	case 'X':
		return New(Grapheme)
	case 'R':
		if strings.ContainsRune("?*+{", p.peek()) {
			return New(Atomic, lineBreak) // Java does not split a CRLF that it repeats.
		}
		return lineBreak
	case 'b', 'B':
		if c == 'b' && p.peek() == '{' && p.raw(1) == 'g' {
			p.fail(start, `\b{g} (grapheme boundary) is not supported`)
		}
		if p.flags&unicodeClasses != 0 {
			word := char(p.counted(start, shorthand('w', p.flags)))
			return boundary(New(Behind, word), New(Ahead, word), c == 'B')
		}
		return &Node{Op: Boundary, Negate: c == 'B'}
	case 'k':
		if !p.accept('<') {
			p.fail(start, `\k must be followed by <name>`)
		}
		name := p.groupName()
		if p.Names[name] == 0 {
			p.fail(start, "no earlier group is named %q", name)
		}
		return p.backref(p.Names[name])
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		group := int(c - '0')
		for d := p.digit(10); d >= 0 && group*10+d <= p.Groups; d = p.digit(10) {
			group = group*10 + d
			p.pos++
		}
		return p.backref(group)
	}
	p.pos = start + 1
	return char(p.literal(p.charEscape()))
}

func (p *parser) backref(group int) *Node {
	return &Node{Op: Backref, Group: group, Fold: p.flags&ignoreCase != 0}
}

// counted returns s, having charged it to the pattern's allowance of ranges.
func (p *parser) counted(at int, s Set) Set {
	if p.ranges += len(s); p.ranges > maxRanges {
		p.fail(at, "the pattern's Unicode classes hold more than the limit of %d ranges", maxRanges)
	}
	return s
}

// setEscape reads the rest of an escape such as \d or \p{L}, if one is next.
func (p *parser) setEscape() (Set, bool) {
	start, c := p.pos-1, p.raw(0)
	if set := shorthand(c, p.flags); set != nil {
		p.pos++
		return p.counted(start, set), true
	}
	if c != 'p' && c != 'P' {
		return nil, false
	}
	p.pos++
	var name strings.Builder
	if p.accept('{') {
		for p.peek(); !p.accept('}'); {
			if p.raw(0) == eof {
				p.fail(start, `the property has no closing "}"`)
			}
			name.WriteRune(p.take())
		}
	} else if p.peek() != eof {
		name.WriteRune(p.take())
	}
	set := property(name.String(), p.flags)
	if set == nil {
		p.fail(start, "the character property %q is unknown or not supported", name.String())
	}
	if c == 'P' {
		set = set.Not()
	}
	return p.counted(start, set), true
}

// charEscape reads the rest of an escape that stands for one character.
func (p *parser) charEscape() rune {
	start := p.pos - 1
	c := p.take()
	if i := strings.IndexRune("aefnrt", c); i >= 0 {
		return rune("\a\x1b\f\n\r\t"[i])
	}
	switch c {
	case eof:
		p.fail(start, "the pattern ends in a backslash that escapes nothing")
	case '0':
		value, digits := p.number(8, 3, 0o377)
		if digits == 0 {
			p.fail(start, `\0 must be followed by an octal digit`)
		}
		return rune(value)
	case 'c':
		if p.peek() == eof {
			p.fail(start, `\c must be followed by a character`)
		}
		return p.take() ^ 64
	case 'x':
		if !p.accept('{') {
			return p.hex(start, 2)
		}
		value, digits := p.number(16, MaxLength, unicode.MaxRune)
		if digits == 0 || !p.accept('}') {
			p.fail(start, `\x{ must be followed by a hexadecimal number up to 10FFFF, then "}"`)
		}
		return rune(value)
	case 'u':
		high := p.hex(start, 4)
		if second := p.pos; utf16.IsSurrogate(high) {
			if p.accept('\\') && p.accept('u') {
				if r := utf16.DecodeRune(high, p.hex(second, 4)); r != unicode.ReplacementChar {
					return r
				}
			}
			p.pos = second
		}
		return high
	case 'N':
		p.fail(start, `\N{name} is not supported; write the character, or \x{...} with its number`)
	}
	if isLetter(c) || isDigit(c) {
		p.fail(start, `\%c has no meaning here`, c)
	}
	return c
}

func (p *parser) hex(start, n int) rune {
	value, digits := p.number(16, n, unicode.MaxRune)
	if digits < n {
		p.fail(start, `\%c must be followed by %d hexadecimal digits`, p.tokens[start+1].char, n)
	}
	return rune(value)
}
