package scan

import "unicode/utf8"

const (
	// lookBack is how many bytes decide what may follow them in UTF-8.
	lookBack = utf8.UTFMax - 1
	// minFollowed is the length of the shortest text that followsUTF8 takes.
	minFollowed = lookBack + 32
)

// ValidUTF8 is utf8.Valid, and as quick for other scripts as that is for ASCII.
func ValidUTF8(s []byte) bool {
	if !Vector || len(s) < minFollowed {
		return utf8.Valid(s)
	}
	// The kernel cannot judge the first bytes, which have too few before them,
	// nor see that the last character is cut short.
	return mayFollow(0, 0, 0, s[0]) && mayFollow(0, 0, s[0], s[1]) && mayFollow(0, s[0], s[1], s[2]) &&
		!needsMore(s[len(s)-3], s[len(s)-2], s[len(s)-1]) &&
		followsUTF8(s)
}

// needsMore reports whether a character that began in three bytes goes on after them.
func needsMore(third, second, last byte) bool { return last >= 0xC0 || second >= 0xE0 || third >= 0xF0 }

// mayFollow reports whether UTF-8 allows b after three bytes. Each byte is judged
// alone, so a kernel can judge many at once.
func mayFollow(third, second, last, b byte) bool {
	switch {
	case needsMore(third, second, last) == utf8.RuneStart(b):
		return false
	case b == 0xC0, b == 0xC1, b > 0xF4: // No character begins so.
		return false
	case last == 0xE0 && b < 0xA0, last == 0xF0 && b < 0x90: // A shorter form exists.
		return false
	case last == 0xED && b >= 0xA0, last == 0xF4 && b >= 0x90: // a surrogate, or past U+10FFFF
		return false
	}
	return true
}
