package channel

import (
	"cmp"
	"slices"
	"sort"
)

// Queue holds the events that are in memory and not leased, in order of
// position. The zero value is empty. It is not safe for concurrent use.
type Queue struct {
	runs []Lease
	head int // runs before this have been taken
}

// Empty reports whether there is nothing to take.
func (q *Queue) Empty() bool { return q.head == len(q.runs) }

// Head returns the position of the first event, if there is one.
func (q *Queue) Head() (position uint64, ok bool) {
	if q.Empty() {
		return 0, false
	}
	return q.runs[q.head].Seq, true
}

// Push appends events that come after all others.
func (q *Queue) Push(l Lease) {
	if len(q.runs) == cap(q.runs) && q.head >= len(q.runs)/2 {
		q.runs, q.head = slices.Delete(q.runs, 0, q.head), 0
	}
	q.runs = append(q.runs, l)
}

// Take removes up to limit events from the head.
func (q *Queue) Take(limit int) (l Lease, ok bool) {
	if q.Empty() {
		return Lease{}, false
	}
	first := &q.runs[q.head]
	if len(first.Events) > limit {
		l, *first = first.Split(limit)
		return l, true
	}
	l, *first = *first, Lease{}
	q.head++
	return l, true
}

// Return puts leases back where their positions say.
func (q *Queue) Return(leases []Lease) {
	if len(leases) == 0 {
		return
	}
	if q.head < len(leases) {
		q.runs = slices.Insert(q.runs, 0, make([]Lease, len(leases)-q.head)...)
		q.head = len(leases)
	}
	bySeq := func(a, b Lease) int { return cmp.Compare(a.Seq, b.Seq) }
	earlier, _ := slices.BinarySearchFunc(q.runs[q.head:], slices.MaxFunc(leases, bySeq), bySeq)
	q.head -= len(leases)
	copy(q.runs[q.head:], leases)
	mixed := q.runs[q.head : q.head+len(leases)+earlier]
	// Each use of slices.SortFunc on a struct would add 20 kB to every agent.
	sort.Slice(mixed, func(i, j int) bool { return mixed[i].Seq < mixed[j].Seq })
}
