// Package scan searches bytes with vector instructions: AVX2 on amd64, and NEON
// on arm64.
//
// Each kernel has a twin in portable.go, which defines its result. The twin runs
// on other processors, and everywhere under the build tag purego.
//
// A call into assembly is never inlined and costs a few nanoseconds, so a kernel
// pays where a loop would pass ten bytes or more, or a number that is hard to predict.
//
// # Memory
//
// A kernel that is given a position outside its text reads nothing, and finds
// nothing. Near an end of the text it may load a whole vector and ignore the bytes
// beyond that end. It does so only if the vector lies in one block of 4,096 bytes
// together with a byte of the text. Every page size is a multiple of that, so such
// a load cannot fault. Otherwise the twin finishes the job.
package scan

// A Set is a set of byte values. The kernels know its layout.
type Set struct {
	// absent has a bit for each byte b that is not a member: bit b>>4&7 of
	// absent[b>>7][b&15]. A vector shuffle looks up 16 entries at once.
	absent  [2][16]byte
	members [256]bool
}

// NewSet returns the set of the bytes for which isMember is true.
func NewSet(isMember func(b byte) bool) Set {
	var set Set
	for b := range 256 {
		if isMember(byte(b)) {
			set.members[b] = true
		} else {
			set.absent[b>>7][b&15] |= 1 << (b >> 4 & 7)
		}
	}
	return set
}

// Has reports whether b is a member.
func (set *Set) Has(b byte) bool { return set.members[b] }

// MinRunsText is the length of the shortest text that Runs takes.
const MinRunsText = 32

// Runs measures the run of members that starts at each byte of s, so that a
// parser can pass any of them with one addition: s[i:i+lengths[i]] holds only
// members. A length of up to 200 is exact, and a greater one may be too small.
//
// s must have at least MinRunsText bytes, and lengths as many as s.
func Runs(lengths []uint8, s []byte, set *Set) {
	_, _ = s[MinRunsText-1], lengths[len(s)-1]
	runs(lengths, s, set)
}
