package regex

import (
	"unicode"
	"unicode/utf8"
)

// terminator returns the length of the line terminator at s[i], or 0. It takes
// CR and LF one at a time.
func terminator(s []byte, i int) int {
	switch t := s[i:]; {
	case t[0] == '\n' || t[0] == '\r':
		return 1
	case t[0] == 0xC2 && len(t) > 1 && t[1] == 0x85:
		return 2
	case t[0] == 0xE2 && len(t) > 2 && t[1] == 0x80 && t[2]&^1 == 0xA8:
		return 3
	}
	return 0
}

func insideCRLF(s []byte, i int) bool { return i > 0 && s[i-1] == '\r' && s[i] == '\n' }

// AtFinalEnd is $: the end, or before a line terminator that ends the input.
func AtFinalEnd(s []byte, i int) bool {
	return i == len(s) || len(s)-i <= 3 && beforeFinalTerminator(s, i)
}

func beforeFinalTerminator(s []byte, i int) bool {
	return string(s[i:]) == "\r\n" || i+terminator(s, i) == len(s) && !insideCRLF(s, i)
}

// AtLineEnd is $ under (?m).
func AtLineEnd(s []byte, i int) bool {
	return i == len(s) || terminator(s, i) > 0 && !insideCRLF(s, i)
}

// AtLineBegin is ^ under (?m), which never matches at the end of the input.
func AtLineBegin(s []byte, i int) bool {
	return i < len(s) && (i == 0 || terminator(s, Prev(s, i)) > 0 && !insideCRLF(s, i))
}

// AtBoundary is \b. In Java 17 it knows the letters and digits of all scripts,
// although \w does not.
func AtBoundary(s []byte, i int) bool {
	return (i > 0 && inWord(s, Prev(s, i))) != (i < len(s) && inWord(s, i))
}

// MaxMarks is how many combining marks AtBoundary looks back over for their letter.
const MaxMarks = 64

func inWord(s []byte, i int) bool {
	if c := s[i]; c < utf8.RuneSelf {
		return c|0x20-'a' < 26 || c-'0' < 10 || c == '_'
	}
	for marks := 0; i >= 0 && marks <= MaxMarks; i, marks = Prev(s, i), marks+1 {
		r, _ := Decode(s, i)
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return true
		}
		if !unicode.Is(unicode.Mn, r) {
			break
		}
	}
	return false
}
