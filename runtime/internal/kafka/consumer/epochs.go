package consumer

import (
	"slices"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// maxEpochRuns is how many runs are kept of those that are safe.
const maxEpochRuns = 32

// epochHistory says which leader wrote which of a partition's records. Its runs are in the
// order of their offsets, and each lasts until the next starts.
type epochHistory []epochRun

type epochRun struct {
	start int64
	epoch int32
}

// add says that the records from an offset on have an epoch. It ignores what adds nothing at the end.
func (h *epochHistory) add(start int64, epoch int32) {
	if len(*h) > 0 {
		last := (*h)[len(*h)-1]
		if start < last.start || epoch == last.epoch {
			return
		}
	}
	*h = append(*h, epochRun{start: start, epoch: epoch})
}

// before returns the epoch of the record before an offset, or NoEpoch.
func (h epochHistory) before(offset int64) int32 {
	for _, run := range slices.Backward(h) {
		if run.start < offset {
			return run.epoch
		}
	}
	return broker.NoEpoch
}

// endOf returns the offset of the first record with a later epoch, or unknownOffset.
func (h epochHistory) endOf(epoch int32) int64 {
	for _, run := range h {
		if run.epoch > epoch {
			return run.start
		}
	}
	return unknownOffset
}

// dropFrom forgets the records from an offset on.
func (h *epochHistory) dropFrom(offset int64) {
	*h = slices.DeleteFunc(*h, func(run epochRun) bool { return run.start >= offset })
}

// trim forgets the oldest runs. It keeps all from the record before the safe offset on, which commits need.
func (h *epochHistory) trim(safe int64) {
	for len(*h) > maxEpochRuns && (*h)[1].start < safe {
		*h = (*h)[1:]
	}
}
