package spillable

import (
	"math"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/internal/store/journal"
)

// diskWait is how long a sender waits for room on the disk, after overflowTimeout.
const diskWait = 3 * time.Second

// spillable is two channels, a memory channel and a journal. Each put goes whole to one
// of them. Each has positions of its own, and runs maps those to this channel's one order.
type spillable struct {
	// The journal is embedded because its folders are this channel's.
	*journal.Journal
	memory memoryChannel
	config Config
	wake   func()

	mu      sync.Mutex
	runs    []run  // from the oldest that is not safe
	end     uint64 // past the last put, in this channel's positions
	diskEnd uint64 // past the last event on the disk, in the journal's

	// overflowing is set while a put that finds memory full goes to the disk at once.
	// Otherwise it waits until overflowAt, which is zero while memory has room.
	overflowing bool
	overflowAt  time.Time

	memoryIsSaved bool // Close has moved what was in memory to the disk.
}

type memoryChannel interface {
	channel.Channel
	channel.Aged
	channel.Volatile
}

// New returns a spillable memory channel.
func New(c Config) channel.Channel {
	inMemory := memory.New(memory.Config{
		Capacity:                     max(c.MemoryCapacity, 1),
		TransactionCapacity:          c.TransactionCapacity,
		KeepAlive:                    c.OverflowTimeout,
		ByteCapacity:                 c.ByteCapacity,
		ByteCapacityBufferPercentage: c.ByteCapacityBufferPercentage,
	})
	onDisk := file.New(file.Config{
		Capacity:            c.OverflowCapacity,
		TransactionCapacity: c.TransactionCapacity,
		KeepAlive:           c.OverflowTimeout + diskWait,
		Storage:             c.Storage,
	})
	switch {
	case c.OverflowCapacity == 0:
		return inMemory
	case c.MemoryCapacity == 0:
		return onDisk
	}
	return &spillable{Journal: onDisk.(*journal.Journal), memory: inMemory.(memoryChannel), config: c}
}

func (s *spillable) Open(env channel.Env) error {
	s.wake = env.Wake
	if err := s.Journal.Open(env); err != nil {
		return err
	}
	// What an earlier run left on the disk is older than any put to come.
	s.diskEnd, _ = s.Journal.Progress()
	return nil
}

func (s *spillable) Limits() channel.Limits {
	limits := s.Journal.Limits()
	limits.Exact = false
	total := int64(limits.Capacity) + int64(s.config.MemoryCapacity)
	limits.Capacity = int(min(total, math.MaxInt))
	return limits
}

func (s *spillable) Oldest() time.Time {
	onDisk := s.Journal.Oldest()
	inMemory := s.memory.Oldest()
	switch {
	case onDisk.IsZero():
		return inMemory
	case inMemory.IsZero() || onDisk.Before(inMemory):
		return onDisk
	default:
		return inMemory
	}
}

// InMemory implements channel.Mixed.
func (s *spillable) InMemory() int { return s.memory.Len() }

func (s *spillable) Len() int { return s.Journal.Len() + s.memory.Len() }

// Close stores what is in memory, behind what is on the disk already.
func (s *spillable) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lease := range s.memory.Unstored() {
		// Waiting for the disk keeps the events from being in memory twice.
		s.WaitForDisk()
		// The zero Room goes past overflowCapacity, which is better than losing events.
		s.Journal.Put(channel.Room{}, lease)
	}
	err := s.Journal.Close()
	s.memoryIsSaved = err == nil
	return err
}
