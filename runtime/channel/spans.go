package channel

import (
	"slices"
	"sort"
)

// Span is the positions from Start up to, but not including, End.
type Span struct {
	Start, End uint64
}

// Spans is a set of positions, such as those delivered: spans in rising order,
// with a gap between each two.
type Spans []Span

// Add adds the positions from start up to end.
func (s *Spans) Add(start, end uint64) {
	if start >= end {
		return
	}
	spans := *s
	first := sort.Search(len(spans), func(i int) bool { return spans[i].End >= start })
	last := first
	for ; last < len(spans) && spans[last].Start <= end; last++ {
		start, end = min(start, spans[last].Start), max(end, spans[last].End)
	}
	*s = slices.Replace(spans, first, last, Span{start, end})
}

// Gap returns the first run of positions, at or after from, that is not in the
// set. The last gap ends at the highest position there can be.
func (s Spans) Gap(from uint64) Span {
	i := sort.Search(len(s), func(i int) bool { return s[i].End > from })
	if i < len(s) && s[i].Start <= from {
		from = s[i].End
		i++
	}
	if i < len(s) {
		return Span{from, s[i].Start}
	}
	return Span{from, ^uint64(0)}
}

// Missing returns how many positions from start up to end are not in the set.
func (s Spans) Missing(start, end uint64) (n uint64) {
	for gap := s.Gap(start); gap.Start < end; gap = s.Gap(gap.End) {
		n += min(gap.End, end) - gap.Start
	}
	return n
}
