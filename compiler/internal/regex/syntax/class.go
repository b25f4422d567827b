package syntax

import "unicode"

// literal returns the characters that c matches under the current flags.
func (p *parser) literal(c rune) Set {
	switch {
	case p.flags&ignoreCase == 0:
	case p.flags&unicodeCase == 0:
		return Of(c).foldASCII()
	case fold(c) != unicode.ToUpper(c):
		return Range{fold(c), fold(c)}.foldUnicode()
	}
	return Of(c)
}

func (p *parser) span(r Range) Set {
	switch {
	case p.flags&ignoreCase == 0:
		return Set{r}
	case p.flags&unicodeCase == 0:
		return Set{r}.foldASCII()
	}
	return r.foldUnicode()
}

// class reads from "[" to its "]".
func (p *parser) class() Set {
	open := p.open()
	negate := p.raw(0) == '^'
	if negate {
		p.pos++
	}
	var set, operand Set // the operands of && so far, and the one being read
	haveSet, haveOperand := false, false
	intersect := func() {
		if haveOperand && haveSet {
			set = set.And(operand)
		} else if haveOperand {
			set = operand
		}
		haveSet, operand, haveOperand = haveSet || haveOperand, nil, false
	}
	for first := true; first || !p.accept(']'); first = false {
		switch c := p.peek(); {
		case c == eof:
			p.fail(open, `the class has no closing "]"`)
		case c == '&' && p.raw(1) == '&':
			p.pos += 2
			if intersect(); !haveSet && (p.peek() == ']' || p.peek() == '&') {
				p.fail(p.pos-2, `"&&" has nothing to intersect`)
			}
		case c == '[':
			operand, haveOperand = operand.Or(p.class()), true
		default:
			operand, haveOperand = operand.Or(p.member()), true
		}
	}
	intersect()
	p.depth--
	if negate {
		return set.Not()
	}
	return set
}

// member reads a character, a range or an escape inside a class.
func (p *parser) member() Set {
	start := p.pos
	lo, set := p.classChar(p.raw(2) == '-')
	if set != nil {
		return *set
	}
	if p.peek() != '-' || p.raw(1) == '[' || p.raw(1) == ']' || p.raw(1) == eof {
		return p.literal(lo)
	}
	p.pos++
	hi, set := p.classChar(true)
	if set != nil {
		p.fail(start, `a range cannot end in a class; put a backslash before "-" for a hyphen`)
	}
	if hi < lo {
		p.fail(start, `the range from %q to %q runs backwards; put a backslash before "-" for a hyphen`, lo, hi)
	}
	return p.span(Range{lo, hi})
}

// classChar reads one character, or an escape that stands for a set.
func (p *parser) classChar(inRange bool) (rune, *Set) {
	if !p.accept('\\') {
		return p.take(), nil
	}
	if inRange && p.raw(0) == 'v' {
		p.pos++
		return '\v', nil
	}
	if set, ok := p.setEscape(); ok {
		return 0, &set
	}
	return p.charEscape(), nil
}
