package regex

import "unicode/utf8"

// Decode returns the character at s[i] and the position after it. A sequence
// that is cut short, or that encodes a surrogate, is one U+FFFD, as in Java.
func Decode(s []byte, i int) (r rune, next int) {
	r, n := utf8.DecodeRune(s[i:])
	lead := s[i]
	if n > 1 || lead < 0xE0 || lead > 0xF4 || i+1 == len(s) {
		return r, i + n
	}
	switch c := s[i+1]; {
	case utf8.RuneStart(c), lead == 0xE0 && c < 0xA0, lead == 0xF0 && c < 0x90, lead == 0xF4 && c > 0x8F:
		return r, i + 1
	case i+2 == len(s) || utf8.RuneStart(s[i+2]):
		return r, i + 2
	}
	return r, i + 3
}

// Next returns the position after the character at s[i].
func Next(s []byte, i int) int {
	if s[i] < utf8.RuneSelf {
		return i + 1
	}
	return nextWide(s, i)
}

//go:noinline
func nextWide(s []byte, i int) int {
	_, i = Decode(s, i)
	return i
}

// Prev returns the start of the character that ends at i, or -1 if i is 0.
func Prev(s []byte, i int) int {
	if i == 0 || s[i-1] < utf8.RuneSelf {
		return i - 1
	}
	return prevWide(s, i)
}

func prevWide(s []byte, i int) int {
	for j := i - 1; j >= max(0, i-utf8.UTFMax); j-- {
		if utf8.RuneStart(s[j]) {
			if _, next := Decode(s, j); next == i {
				return j
			}
			break
		}
	}
	return i - 1
}
