package spillable

import (
	"time"

	"github.com/flumec/flumec/runtime/channel"
)

// diskWeight marks a Room as the journal's, which has no use for a weight.
const diskWeight = -1

// run is puts in a row that went to the same store.
type run struct {
	onDisk   bool
	start    uint64 // its first position in this channel
	from, to uint64 // its positions in the store

	olderOnDisk uint64 // All on the disk below this position came before the run.
	memoryEnd   uint64 // the end of the memory channel after the run; it never falls
}

func (s *spillable) Reserve(put channel.Lease, held int) (channel.Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Memory makes no allowance for held events, since the disk is the way past them.
	room, err := s.memory.Reserve(put, 0)
	if err == nil {
		s.overflowAt = time.Time{}
		if s.memoryHasRecovered() {
			s.overflowing = false
		}
		return room, nil
	}

	// A batch that memory could never hold has nothing to wait for.
	couldFit := len(put.Events) <= s.config.MemoryCapacity
	if couldFit && !s.overflowing {
		if s.overflowAt.IsZero() {
			s.overflowAt = time.Now().Add(s.config.OverflowTimeout)
			time.AfterFunc(s.config.OverflowTimeout, s.wake)
		}
		if time.Now().Before(s.overflowAt) {
			return channel.Room{}, err
		}
		s.overflowing = true
		s.overflowAt = time.Time{}
	}
	room, err = s.Journal.Reserve(put, held)
	room.Weight = diskWeight
	return room, err
}

// memoryHasRecovered reports whether enough of it is free to be worth waiting for again.
func (s *spillable) memoryHasRecovered() bool {
	capacity := int64(s.config.MemoryCapacity)
	free := capacity - int64(s.memory.Len())
	return free*100 >= capacity*int64(s.config.OverflowDeactivationThreshold)
}

func (s *spillable) storeOf(room channel.Room) channel.Channel {
	if room.Weight == diskWeight {
		return s.Journal
	}
	return s.memory
}

func (s *spillable) Cancel(room channel.Room) { s.storeOf(room).Cancel(room) }

func (s *spillable) Put(room channel.Room, put channel.Lease) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := uint64(len(put.Events))
	onDisk := room.Weight == diskWeight
	storeEnd := s.storeOf(room).Put(room, put)

	continuesRun := len(s.runs) > 0 && s.runs[len(s.runs)-1].onDisk == onDisk
	if !continuesRun {
		s.runs = append(s.runs, run{onDisk: onDisk, start: s.end, from: storeEnd - count, olderOnDisk: s.diskEnd})
	}
	last := &s.runs[len(s.runs)-1]
	last.to = storeEnd
	last.memoryEnd, _ = s.memory.Progress()
	if onDisk {
		s.diskEnd = storeEnd
	}
	s.end += count
	return s.end
}

// Progress also forgets the runs that are safe. An event in memory is safe only once it
// is delivered, so Take finds the run of every event that is still there.
func (s *spillable) Progress() (stored, safe uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	diskStored, diskSafe := s.Journal.Progress()
	memoryStored, memorySafe := s.memory.Progress()
	if s.memoryIsSaved {
		memorySafe = memoryStored
	}
	safe, safeRuns := s.combine(diskSafe, memorySafe)
	s.runs = s.runs[safeRuns:]
	stored, _ = s.combine(diskStored, memoryStored)
	return stored, safe
}

// combine takes a position in each store. It returns the position in this channel below
// which every event is below those, and how many runs that covers whole.
func (s *spillable) combine(disk, memory uint64) (position uint64, runs int) {
	for i, r := range s.runs {
		reached := memory
		if r.onDisk {
			reached = disk
		}
		if reached < r.to {
			covered := max(reached, r.from) - r.from
			return r.start + covered, i
		}
	}
	return s.end, len(s.runs)
}
