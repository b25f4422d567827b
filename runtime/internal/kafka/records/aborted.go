package records

import (
	"cmp"
	"slices"
)

// Aborted is a transaction that was rolled back. It lasts until its producer's next marker.
type Aborted struct {
	Producer, FirstOffset int64
}

// abortFilter follows the transactions of a log, batch by batch.
type abortFilter struct {
	upcoming []Aborted // by rising offset
	aborting []int64   // the producers whose present transaction was aborted
}

func newAbortFilter(aborted []Aborted) abortFilter {
	slices.SortFunc(aborted, func(a, b Aborted) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return abortFilter{upcoming: aborted}
}

// admit moves past a batch, and reports whether its records are for the application.
func (f *abortFilter) admit(batch encodedBatch) bool {
	for len(f.upcoming) > 0 && f.upcoming[0].FirstOffset <= batch.lastOffset() {
		f.aborting = append(f.aborting, f.upcoming[0].Producer)
		f.upcoming = f.upcoming[1:]
	}
	i := slices.Index(f.aborting, batch.int64At(producerIDAt))
	isAborting := i >= 0
	if batch.has(control) {
		if isAborting {
			f.aborting = slices.Delete(f.aborting, i, i+1)
		}
		return false
	}
	return !isAborting || !batch.has(transactional)
}
