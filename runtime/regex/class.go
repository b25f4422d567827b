package regex

import (
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/internal/scan"
)

// A Class is a set of characters. Its methods take and return positions at which
// a character starts, and return -1 for no match.
type Class struct {
	// pass marks the bytes that need no decoding: ASCII members, and if U+FFFD
	// is a member, the bytes that can only be part of members.
	pass scan.Set
	// wide holds the ends of the ranges beyond ASCII, and plane the same for
	// the characters below U+10000, as bits.
	wide  []rune
	plane *[1 << 16 / 64]uint64
}

// NewClass makes a class from the first and last character of each of its
// ranges, which must ascend and not touch.
func NewClass(ends ...rune) Class {
	var c Class
	var pass [256]bool
	for ; len(ends) > 0; ends = ends[2:] {
		for r := ends[0]; r <= min(ends[1], utf8.RuneSelf-1); r++ {
			pass[r] = true
		}
		if ends[1] >= utf8.RuneSelf {
			c.wide = append(c.wide, max(ends[0], utf8.RuneSelf), ends[1])
		}
	}
	if c.covers(utf8.RuneError, utf8.RuneError) {
		for b := rune(utf8.RuneSelf); b <= 0xFF; b++ {
			switch {
			case b < 0xC2 || b > 0xF4:
				pass[b] = true
			case b < 0xE0:
				pass[b] = c.covers(b&0x1F<<6, b&0x1F<<6|0x3F)
			case b < 0xF0:
				pass[b] = c.covers(max(b&0xF<<12, 0x800), b&0xF<<12|0xFFF)
			default:
				pass[b] = c.covers(0x10000, utf8.MaxRune)
			}
		}
	}
	c.pass = scan.NewSet(func(b byte) bool { return pass[b] })
	if len(c.wide) > 8 {
		c.plane = new([1 << 16 / 64]uint64)
		for w := c.wide; len(w) > 0; w = w[2:] {
			for r := w[0]; r <= min(w[1], 0xFFFF); r++ {
				c.plane[r/64] |= 1 << (r % 64)
			}
		}
	}
	return c
}

// covers reports whether all from lo to hi, which are beyond ASCII, are members.
func (c *Class) covers(lo, hi rune) bool {
	i, j := 0, len(c.wide)/2
	for i < j {
		if mid := (i + j) / 2; c.wide[2*mid+1] < hi {
			i = mid + 1
		} else {
			j = mid
		}
	}
	return 2*i < len(c.wide) && c.wide[2*i] <= lo
}

// Has reports whether the character that starts with b is a member. The class
// must hold either none or all of the characters beyond ASCII.
func (c *Class) Has(b byte) bool { return c.pass.Has(b) }

// SkipBytes is Skip for a class that holds none or all of the characters beyond ASCII.
func (c *Class) SkipBytes(s []byte, i int) int {
	for uint(i) < uint(len(s)) && c.pass.Has(s[i]) {
		i++
	}
	return i
}

// SkipMany is SkipBytes with vector instructions, for a class whose runs are long.
func (c *Class) SkipMany(s []byte, i int) int { return scan.Span(s, i, &c.pass) }

// Skip passes all the members at s[i:].
func (c *Class) Skip(s []byte, i int) int {
	for {
		if i+1 < len(s) && c.Has(s[i]) && c.Has(s[i+1]) {
			i = c.SkipMany(s, i)
		} else {
			// Text beyond ASCII often has single spaces or commas, which are not worth a call.
			i = c.SkipBytes(s, i)
		}
		if i == len(s) || s[i] < utf8.RuneSelf || c.wide == nil {
			return i
		}
		for i < len(s) && s[i] >= utf8.RuneSelf && !c.pass.Has(s[i]) {
			next := c.takeWide(s, i)
			if next < 0 {
				return i
			}
			i = next
		}
	}
}

// SkipUpTo passes at most n members.
func (c *Class) SkipUpTo(s []byte, i, n int) int {
	i, _ = c.advance(s, i, n)
	return i
}

// Take passes exactly n members.
func (c *Class) Take(s []byte, i, n int) int {
	if i, n = c.advance(s, i, n); n > 0 {
		return -1
	}
	return i
}

func (c *Class) advance(s []byte, i, n int) (end, left int) {
	for ; n > 0 && i < len(s); n-- {
		next := i + 1
		if s[i] >= utf8.RuneSelf {
			next = c.takeWide(s, i)
		} else if !c.pass.Has(s[i]) {
			break
		}
		if next < 0 {
			break
		}
		i = next
	}
	return i, n
}

func (c *Class) takeWide(s []byte, i int) int {
	r, next := Decode(s, i)
	if c.plane != nil && r <= 0xFFFF {
		if c.plane[r/64]>>(r%64)&1 == 0 {
			return -1
		}
	} else if !c.covers(r, r) {
		return -1
	}
	return next
}
