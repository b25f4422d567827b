package consumer

import (
	"slices"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// maxEpochs is how many runs are kept of those that are safe.
const maxEpochs = 32

// epochs says which leader wrote which of a partition's records: runs by rising offset.
type epochs []epochRun

type epochRun struct {
	start int64
	epoch int32
}

// add says that the records from an offset on have an epoch, unless that is old news.
func (e *epochs) add(start int64, epoch int32) {
	if n := len(*e); n > 0 {
		last := (*e)[n-1]
		if start < last.start || epoch == last.epoch {
			return
		}
	}
	*e = append(*e, epochRun{start, epoch})
}

// before returns the epoch of the record before an offset.
func (e epochs) before(offset int64) int32 {
	for _, run := range slices.Backward(e) {
		if run.start < offset {
			return run.epoch
		}
	}
	return broker.NoEpoch
}

// endOf returns the offset of the first record with a later epoch, or unknown.
func (e epochs) endOf(epoch int32) int64 {
	for _, run := range e {
		if run.epoch > epoch {
			return run.start
		}
	}
	return unknown
}

// dropFrom forgets the records from an offset on.
func (e *epochs) dropFrom(offset int64) {
	*e = slices.DeleteFunc(*e, func(run epochRun) bool { return run.start >= offset })
}

// trim forgets the oldest runs, but none that reaches the safe offset.
func (e *epochs) trim(safe int64) {
	for len(*e) > maxEpochs && (*e)[1].start < safe {
		*e = (*e)[1:]
	}
}
