package syntax

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
)

// A Range is the characters from Lo to Hi, both included.
type Range struct{ Lo, Hi rune }

// A Set is a set of characters: ranges that ascend and do not touch.
type Set []Range

// Sets that the parser and its users share.
var (
	Any         = Set{{0, unicode.MaxRune}}
	ASCII       = Set{{0, unicode.MaxASCII}}
	Terminators = Of('\n', '\r', 0x85, 0x2028, 0x2029)
	Dot         = Terminators.Not()
)

// Of returns the set of the given characters.
func Of(chars ...rune) Set {
	var ranges []Range
	for _, r := range chars {
		ranges = append(ranges, Range{r, r})
	}
	return merge(ranges)
}

// between returns the ranges that each pair of characters in ends bounds.
func between(ends string) Set {
	var ranges []Range
	for pair := range slices.Chunk([]rune(ends), 2) {
		ranges = append(ranges, Range{pair[0], pair[1]})
	}
	return merge(ranges)
}

func merge(ranges []Range) Set {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Lo, b.Lo) })
	s := Set(ranges[:0])
	for _, r := range ranges {
		s = s.extend(r)
	}
	return s
}

// extend adds r, which starts no earlier than any range of s.
func (s Set) extend(r Range) Set {
	if n := len(s); n > 0 && r.Lo <= s[n-1].Hi+1 {
		s[n-1].Hi = max(s[n-1].Hi, r.Hi)
		return s
	}
	return append(s, r)
}

// Or returns the characters in s or t.
func (s Set) Or(t Set) Set {
	out := make(Set, 0, max(len(s), len(t)))
	for len(s)+len(t) > 0 {
		if len(s) == 0 || len(t) > 0 && t[0].Lo < s[0].Lo {
			s, t = t, s
		}
		out, s = out.extend(s[0]), s[1:]
	}
	return out
}

// Not returns the characters that are not in s.
func (s Set) Not() Set {
	out, next := make(Set, 0, len(s)+1), rune(0)
	for _, r := range s {
		if r.Lo > next {
			out = append(out, Range{next, r.Lo - 1})
		}
		next = r.Hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, Range{next, unicode.MaxRune})
	}
	return out
}

// And returns the characters in both s and t.
func (s Set) And(t Set) Set {
	var out Set
	for len(s) > 0 && len(t) > 0 {
		if t[0].Hi < s[0].Hi {
			s, t = t, s
		}
		if lo := max(s[0].Lo, t[0].Lo); lo <= s[0].Hi {
			out = append(out, Range{lo, s[0].Hi})
		}
		s = s[1:]
	}
	return out
}

// Has reports whether c is in s.
func (s Set) Has(c rune) bool {
	i, _ := slices.BinarySearchFunc(s, c, func(r Range, c rune) int { return cmp.Compare(r.Hi, c) })
	return i < len(s) && s[i].Lo <= c
}

// Meets reports whether s and t have a character in common.
func (s Set) Meets(t Set) bool { return len(s.And(t)) > 0 }

// Is reports whether s and t are the same.
func (s Set) Is(t Set) bool { return slices.Equal(s, t) }

// Only returns the character of a set that has just one.
func (s Set) Only() (rune, bool) {
	if len(s) != 1 || s[0].Lo != s[0].Hi {
		return 0, false
	}
	return s[0].Lo, true
}

// foldASCII adds the other case of each ASCII letter.
func (s Set) foldASCII() Set {
	var more []rune
	for c := 'a'; c <= 'z'; c++ {
		if upper := c - 'a' + 'A'; s.Has(c) || s.Has(upper) {
			more = append(more, c, upper)
		}
	}
	return s.Or(Of(more...))
}

// fold is the character that stands for c when Java ignores case in Unicode.
func fold(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }

type casing struct{ char, upper, folded rune }

var casings = sync.OnceValue(func() (all []casing) {
	for _, r := range unicode.CaseRanges {
		for c := rune(r.Lo); c <= rune(r.Hi); c++ {
			all = append(all, casing{c, unicode.ToUpper(c), fold(c)})
		}
	}
	return all
})

// foldUnicode returns r with each character whose upper or folded case is in r.
func (r Range) foldUnicode() Set {
	ranges := []Range{r}
	for _, c := range casings() {
		if r.Lo <= c.upper && c.upper <= r.Hi || r.Lo <= c.folded && c.folded <= r.Hi {
			ranges = append(ranges, Range{c.char, c.char})
		}
	}
	return merge(ranges)
}
