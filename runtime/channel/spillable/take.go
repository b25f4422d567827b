package spillable

import (
	"sort"

	"github.com/flumec/flumec/runtime/channel"
)

// fromMemory is set in the position of a lease that comes from memory, so that Commit
// and Rollback know its store. No position of a journal is that high.
const fromMemory = 1 << 63

// Take gives out the oldest events in memory, unless the disk has older ones.
func (s *spillable) Take(limit int) (channel.Lease, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lease, found := s.memory.Take(limit)
	if !found {
		return s.Journal.Take(limit)
	}

	olderOnDisk := s.runOf(lease).olderOnDisk
	older, found := s.takeFromDiskBelow(olderOnDisk, limit)
	// Older events that cannot be taken yet, because they are not stored or cannot be
	// read, are waited for. That keeps the order.
	if found || s.Head() < olderOnDisk {
		s.memory.Rollback([]channel.Lease{lease})
		return older, found
	}
	lease.Seq |= fromMemory
	return lease, true
}

// runOf returns the run of a lease that the memory channel has just given out.
func (s *spillable) runOf(lease channel.Lease) run {
	i := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].memoryEnd > lease.Seq })
	return s.runs[i]
}

// takeFromDiskBelow takes events from the journal, if they begin below a position.
func (s *spillable) takeFromDiskBelow(position uint64, limit int) (channel.Lease, bool) {
	if s.Head() >= position {
		return channel.Lease{}, false
	}
	lease, found := s.Journal.Take(limit)
	if found && lease.Seq >= position {
		// Those below it turned out to be damaged.
		s.Journal.Rollback([]channel.Lease{lease})
		return channel.Lease{}, false
	}
	return lease, found
}

func (s *spillable) Commit(leases []channel.Lease) {
	inMemory, onDisk := splitByStore(leases)
	s.memory.Commit(inMemory)
	if len(onDisk) > 0 { // Even an empty commit would write the checkpoint.
		s.Journal.Commit(onDisk)
	}
	s.Progress() // It forgets old runs.
}

// Rollback holds the lock, so that no Take sees one store rolled back and not the other.
func (s *spillable) Rollback(leases []channel.Lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inMemory, onDisk := splitByStore(leases)
	s.memory.Rollback(inMemory)
	if len(onDisk) > 0 {
		s.Journal.Rollback(onDisk)
	}
}

// splitByStore returns the leases as their stores gave them out.
func splitByStore(leases []channel.Lease) (inMemory, onDisk []channel.Lease) {
	for _, l := range leases {
		if l.Seq&fromMemory == 0 {
			onDisk = append(onDisk, l)
			continue
		}
		l.Seq &^= fromMemory
		inMemory = append(inMemory, l)
	}
	return inMemory, onDisk
}
