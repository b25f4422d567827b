package spillable

import (
	"math"
	"sort"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/internal/store/journal"
)

const (
	// diskWait is how long a sender waits for room on the disk, after overflowTimeout.
	diskWait = 3 * time.Second
	// inMemory marks the position of a lease that comes from memory.
	inMemory = 1 << 63
	// onDisk is the weight of a room on the disk.
	onDisk = -1
)

type spillable struct {
	*journal.Journal // the overflow
	memory           channel.Channel
	config           Config
	wake             func()

	mu          sync.Mutex
	runs        []run // from the oldest that is not safe
	end         uint64
	diskEnd     uint64
	spilled     bool      // Close has stored what was in memory.
	overflowAt  time.Time // when puts stop waiting for memory; zero if it has room
	overflowing bool
}

// run is puts in a row that went to the same store.
type run struct {
	disk      bool
	start     uint64 // the position in this channel
	from, to  uint64 // positions in the store
	diskAhead uint64 // All on the disk below this position is older.
	memoryEnd uint64 // the memory's end after this run
}

// New returns a spillable memory channel.
func New(c Config) channel.Channel {
	keepAlive := c.OverflowTimeout + diskWait
	front := memory.New(memory.Config{
		Capacity: max(c.MemoryCapacity, 1), TransactionCapacity: c.TransactionCapacity, KeepAlive: c.OverflowTimeout,
		ByteCapacity: c.ByteCapacity, ByteCapacityBufferPercentage: c.ByteCapacityBufferPercentage,
	})
	back := file.New(file.Config{Capacity: c.OverflowCapacity, TransactionCapacity: c.TransactionCapacity, KeepAlive: keepAlive, Storage: c.Storage})
	switch {
	case c.OverflowCapacity == 0:
		return front
	case c.MemoryCapacity == 0:
		return back
	}
	return &spillable{Journal: back.(*journal.Journal), memory: front, config: c}
}

func (s *spillable) Open(env channel.Env) error {
	s.wake = env.Wake
	err := s.Journal.Open(env)
	s.diskEnd, _ = s.Journal.Progress()
	return err
}

func (s *spillable) Limits() channel.Limits {
	limits := s.Journal.Limits()
	limits.Capacity = int(min(int64(limits.Capacity)+int64(s.config.MemoryCapacity), math.MaxInt))
	return limits
}

func (s *spillable) Reserve(put channel.Lease, held int) (channel.Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	capacity := int64(s.config.MemoryCapacity)
	room, err := s.memory.Reserve(put, 0) // Past held events, the way leads to the disk.
	if err == nil {
		free := capacity - int64(s.memory.Len())
		s.overflowing = s.overflowing && free*100 < capacity*int64(s.config.OverflowDeactivationThreshold)
		s.overflowAt = time.Time{}
		return room, nil
	}
	// A batch that memory could never hold has nothing to wait for.
	if !s.overflowing && len(put.Events) <= s.config.MemoryCapacity {
		if s.overflowAt.IsZero() {
			s.overflowAt = time.Now().Add(s.config.OverflowTimeout)
			time.AfterFunc(s.config.OverflowTimeout, s.wake)
		}
		if time.Now().Before(s.overflowAt) {
			return channel.Room{}, err
		}
		s.overflowing, s.overflowAt = true, time.Time{}
	}
	room, err = s.Journal.Reserve(put, held)
	room.Weight = onDisk
	return room, err
}

func (s *spillable) store(room channel.Room) channel.Channel {
	if room.Weight == onDisk {
		return s.Journal
	}
	return s.memory
}

func (s *spillable) Cancel(room channel.Room) { s.store(room).Cancel(room) }

func (s *spillable) Put(room channel.Room, put channel.Lease) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	disk := room.Weight == onDisk
	to := s.store(room).Put(room, put)
	if len(s.runs) == 0 || s.runs[len(s.runs)-1].disk != disk {
		s.runs = append(s.runs, run{disk: disk, start: s.end, from: to - uint64(len(put.Events)), diskAhead: s.diskEnd})
	}
	if disk {
		s.diskEnd = to
	}
	last := &s.runs[len(s.runs)-1]
	last.to = to
	last.memoryEnd, _ = s.memory.Progress()
	s.end += uint64(len(put.Events))
	return s.end
}

func (s *spillable) Progress() (stored, safe uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	diskStored, diskSafe := s.Journal.Progress()
	memoryStored, memorySafe := s.memory.Progress()
	if s.spilled {
		memorySafe = memoryStored
	}
	safe, passed := s.reach(diskSafe, memorySafe)
	s.runs = s.runs[passed:]
	stored, _ = s.reach(diskStored, memoryStored)
	return stored, safe
}

// reach returns the position in this channel that positions in both stores
// cover, and how many runs lie wholly below it.
func (s *spillable) reach(disk, memory uint64) (position uint64, runs int) {
	for i, r := range s.runs {
		reached := memory
		if r.disk {
			reached = disk
		}
		if reached < r.to {
			return r.start + max(reached, r.from) - r.from, i
		}
	}
	return s.end, len(s.runs)
}

func (s *spillable) Take(limit int) (channel.Lease, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, ok := s.memory.Take(limit)
	if !ok {
		return s.Journal.Take(limit)
	}
	r := s.runs[sort.Search(len(s.runs), func(i int) bool { return s.runs[i].memoryEnd > first.Seq })]
	if s.Head() < r.diskAhead {
		older, found := s.Journal.Take(limit)
		if found && older.Seq >= r.diskAhead { // What lay between was damaged.
			s.Journal.Rollback([]channel.Lease{older})
		} else if found || s.Head() < r.diskAhead {
			s.memory.Rollback([]channel.Lease{first})
			return older, found
		}
	}
	first.Seq |= inMemory
	return first, true
}

// divide gives each store its leases.
func (s *spillable) divide(leases []channel.Lease, do func(channel.Channel, []channel.Lease)) {
	var fromMemory, fromDisk []channel.Lease
	for _, l := range leases {
		if l.Seq&inMemory == 0 {
			fromDisk = append(fromDisk, l)
		} else {
			l.Seq &^= inMemory
			fromMemory = append(fromMemory, l)
		}
	}
	if do(s.memory, fromMemory); len(fromDisk) > 0 {
		do(s.Journal, fromDisk)
	}
}

func (s *spillable) Commit(leases []channel.Lease) {
	s.divide(leases, channel.Channel.Commit)
	s.Progress() // It forgets old runs.
}

func (s *spillable) Rollback(leases []channel.Lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.divide(leases, channel.Channel.Rollback)
}

func (s *spillable) Oldest() time.Time {
	onDisk, front := s.Journal.Oldest(), s.memory.(channel.Aged).Oldest()
	if onDisk.IsZero() || !front.IsZero() && front.Before(onDisk) {
		return front
	}
	return onDisk
}

func (s *spillable) InMemory() int { return s.memory.Len() }

func (s *spillable) Len() int {
	return s.Journal.Len() + s.memory.Len()
}

// Close stores what is in memory, behind what is on the disk already.
func (s *spillable) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lease := range s.memory.(channel.Volatile).Unstored() {
		// Waiting for the disk keeps the events from being in memory twice.
		s.WaitForDisk()
		s.Journal.Put(channel.Room{}, lease)
	}
	err := s.Journal.Close()
	s.spilled = err == nil
	return err
}
