//go:build !(amd64 || arm64) || purego

package scan

// Vector says whether the kernels run as vector code, and not as their twins.
var Vector = false

// Span returns the position of the first byte of s[i:] that is not in set, or len(s).
func Span(s []byte, i int, set *Set) int { return spanPortable(s, i, set) }

// To returns the position of the first c in s[i:], or len(s).
func To(s []byte, i int, c byte) int { return toPortable(s, i, c) }

// Last returns the position of the last c in s[i:], or -1.
func Last(s []byte, i int, c byte) int { return lastPortable(s, i, c) }

// Index returns the position of the first text at or after s[i], or -1.
//
// It compares all of text only where s has both text[a] and text[b] in their
// places, so those should be the two bytes that s is least likely to hold.
func Index(s []byte, i int, text string, a, b int) int { return indexPortable(s, i, text, a, b) }

func lineFeeds(offsets *[maxFeeds]uint16, s []byte) (count, scanned int) {
	return lineFeedsPortable(offsets, s)
}

func runs(lengths []uint8, s []byte, set *Set) { runsPortable(lengths, s, set) }

func followsUTF8(s []byte) bool { return followsUTF8Portable(s) }
