package datetime

import (
	"sync/atomic"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// offsetsAround returns the offsets, in seconds, at which a wall clock reading
// might have been taken: the one in force a day before, and a day after. The
// reading is in seconds since 1970, as if it were in UTC.
func offsetsAround(wall int64, loc *time.Location) (before, after int64) {
	var slot *atomic.Uint64
	day := wall / secondsPerDay
	if cache := steadyDaysOf(loc); cache != nil && 0 < day && day < 1<<32 {
		slot = &cache.days[day%int64(len(cache.days))]
		if entry := slot.Load(); entry>>32 == uint64(day) {
			return int64(int32(entry)), int64(int32(entry))
		}
	}
	before, after = offsetAt(wall-secondsPerDay, loc), offsetAt(wall+secondsPerDay, loc)
	if slot != nil && before == after &&
		before == offsetAt((day-1)*secondsPerDay, loc) && after == offsetAt((day+2)*secondsPerDay, loc) {
		slot.Store(uint64(day)<<32 | uint64(uint32(before)))
	}
	return before, after
}

// steadyDays remembers days that are far from any change of a zone's offset.
// Package time is quick only for the present: for another season it searches the
// zone's history, or parses its rule afresh.
type steadyDays struct {
	loc  *time.Location
	days [64]atomic.Uint64 // the day since 1970 above, its offset below
}

// steadyCaches serve the first zones that ask. An agent seldom has two.
var steadyCaches [4]atomic.Pointer[steadyDays]

func steadyDaysOf(loc *time.Location) *steadyDays {
	for i := range steadyCaches {
		if steadyCaches[i].Load() == nil {
			steadyCaches[i].CompareAndSwap(nil, &steadyDays{loc: loc})
		}
		if cache := steadyCaches[i].Load(); cache.loc == loc {
			return cache
		}
	}
	return nil
}

func offsetAt(unix int64, loc *time.Location) int64 {
	_, offset := time.Unix(unix, 0).In(loc).Zone()
	return int64(offset)
}

// FromWall returns the Unix time of a wall clock reading in loc, which is given
// as if it were in UTC. It chooses as java.util.Calendar does: a reading that
// occurs twice is the later one, and one that is skipped moves forward.
func FromWall(wall int64, loc *time.Location) int64 {
	before, after := offsetsAround(wall, loc)
	if before == after || offsetAt(wall-after, loc) == after {
		return wall - after
	}
	return wall - before
}
