//go:build (amd64 || arm64) && !purego

package scan

// Vector says whether the kernels run as vector code, and not as their twins.
// Only tests may change it.
var Vector = hasVectors()

// Span returns the position of the first byte of s[i:] that is not in set, or len(s).
//
//go:noescape
func Span(s []byte, i int, set *Set) int

// To returns the position of the first c in s[i:], or len(s).
//
//go:noescape
func To(s []byte, i int, c byte) int

// Last returns the position of the last c in s[i:], or -1.
//
//go:noescape
func Last(s []byte, i int, c byte) int

// Index returns the position of the first text at or after s[i], or -1.
//
// It compares all of text only where s has both text[a] and text[b] in their
// places, so those should be the two bytes that s is least likely to hold.
//
//go:noescape
func Index(s []byte, i int, text string, a, b int) int

//go:noescape
func lineFeeds(offsets *[maxFeeds]uint16, s []byte) (count, scanned int)

//go:noescape
func runs(lengths []uint8, s []byte, set *Set)

//go:noescape
func followsUTF8(s []byte) bool
