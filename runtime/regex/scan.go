package regex

import "github.com/flumec/flumec/runtime/internal/scan"

// SkipTo returns the position of the first c in s[i:], or len(s).
func SkipTo(s []byte, i int, c byte) int { return scan.To(s, i, c) }

// withinLine holds the bytes with which no line terminator begins.
var withinLine = scan.NewSet(func(b byte) bool { return b != '\n' && b != '\r' && b != 0xC2 && b != 0xE2 })

// SkipLine returns the position of the first line terminator in s[i:], or len(s).
func SkipLine(s []byte, i int) int {
	for {
		i = scan.Span(s, i, &withinLine)
		if i == len(s) || terminator(s, i) > 0 {
			return i
		}
		i++
	}
}

// LastByte returns the position of the last c from s[lo] to s[hi], or -1.
// Hi may be len(s).
func LastByte(s []byte, lo, hi int, c byte) int { return scan.Last(s[:min(hi+1, len(s))], lo, c) }

// Index returns the position of the first text at or after s[i], or -1. It looks
// for text[a] and text[b], the bytes that the caller expects to meet least often.
func Index(s []byte, i int, text string, a, b int) int { return scan.Index(s, i, text, a, b) }

// IndexByte is Index for a text of one byte.
func IndexByte(s []byte, i int, c byte) int {
	i = scan.To(s, i, c)
	if i == len(s) {
		return -1
	}
	return i
}
