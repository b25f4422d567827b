// Package journal is the queue on disk behind the file and spillable channels.
//
// Puts are appended to segments, as records (see package record). Each event has
// a position, and the checkpoint lists the positions that are delivered. Takes
// are never logged, and a segment is deleted whole once all of it is delivered.
//
// The invariants:
//
//   - An event can be taken, and its put counts as stored, only once its record
//     and its segment's name are synced.
//   - A position that was stored is never used again. A new journal starts at a
//     random position, so that one's checkpoint says nothing of another's
//     segments, however folders are mixed up.
//   - The checkpoint only ever understates what is delivered. Losing it, or its
//     last writes, repeats events and loses none.
//   - After a failed write or sync nobody knows what the segment holds, so the
//     records go to a new one, which overrides the old from its first position on.
package journal

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// maxUnwritten bounds the bytes that wait for the disk. Past it, puts wait.
	maxUnwritten = 2 << 20
	// maxReady bounds the bytes of fresh events that stay in memory, so that a
	// sink which keeps up never reads the disk.
	maxReady = 8 << 20
	// maxPut bounds the bytes of one put.
	maxPut = 1 << 30
)

var (
	errBusy   = errors.New("the disk is slower than the sources")
	errClosed = errors.New("the channel is closed")
	errHuge   = errors.New("a batch may hold at most 1 GiB")
)

// Keys is a key store.
type Keys interface {
	flumelog.Keys
	// Cipher returns a cipher that seals with one key, and unseals with any.
	Cipher(activeAlias string) (channel.Cipher, error)
}

// Options is the settings of a journal.
type Options struct {
	FS            disk.FS
	CheckpointDir string   // the default is under the home folder
	DataDirs      []string // likewise
	// FlumeHolder finds a Flume that is using some folders.
	FlumeHolder func(dirs []string) (pid int, found bool)
	FlumeBackup string // the folder of Flume's second checkpoint, if any
	Limits      channel.Limits
	MaxFileSize int64
	MinFree     int64
	// SyncEvery, unless it is 0, lets a put count as stored once it is written,
	// and syncs at this interval.
	SyncEvery time.Duration
	Keys      Keys // nil for no encryption
	ActiveKey string
}

// Journal is a channel.Channel.
type Journal struct {
	options Options
	env     channel.Env
	cipher  channel.Cipher
	locks   []io.Closer
	flume   *takeover // nil if Flume left nothing
	marks   checkpoint
	writer  writer
	reader  reader

	// mu is never held across disk access.
	mu       sync.Mutex
	size     int // events put and not yet settled
	reserved int
	refusal  error // why no put can be stored now
	// Positions: past the last put, the last that is stored, and the last synced.
	end, stored, synced uint64
	segments            []*segment    // oldest first
	delivered           channel.Spans // what the checkpoint records
	settled             channel.Spans // that, and what is lost to damage

	// When this run's events were put, and those from before as they are read.
	ages, earlierAges channel.Ages
	opened            time.Time

	ready      channel.Queue // all that is undelivered, unleased and before next
	readyBytes int
	next       place
}

// place is where reading goes on.
type place struct {
	position uint64
	segment  *segment // or nil; if it holds position, that lies at or after offset
	offset   int64
}

// New returns a journal that has not touched the disk.
func New(o Options) *Journal {
	o.Limits.Durable = true
	o.Limits.TransactionCapacity = min(o.Limits.TransactionCapacity, o.Limits.Capacity)
	j := &Journal{options: o, refusal: errClosed}
	j.writer.Journal, j.reader.Journal = j, j
	return j
}

// Limits implements channel.Channel.
func (j *Journal) Limits() channel.Limits { return j.options.Limits }

// Folder implements channel.OnDisk.
func (j *Journal) Folder() (string, channel.Cipher) { return j.options.DataDirs[0], j.cipher }

// Reserve implements channel.Channel.
func (j *Journal) Reserve(put channel.Lease, held int) (channel.Room, error) {
	busy := j.writer.unwritten.Load() >= maxUnwritten
	if put.Bytes > maxPut {
		return channel.Room{}, errHuge
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.refusal != nil:
		return channel.Room{}, j.refusal
	case !j.options.Limits.Fits(len(put.Events), j.size+j.reserved, held):
		return channel.Room{}, channel.ErrFull
	case busy:
		return channel.Room{}, errBusy
	}
	j.reserved += len(put.Events)
	return channel.Room{Events: len(put.Events)}, nil
}

// Cancel implements channel.Channel.
func (j *Journal) Cancel(room channel.Room) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reserved -= room.Events
}

// Put implements channel.Channel. With the zero Room it goes past every limit.
func (j *Journal) Put(room channel.Room, put channel.Lease) uint64 {
	w := &j.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	before, now := len(w.queued.bytes), time.Now()
	w.queued.bytes = record.Append(w.queued.bytes, put.Events, now, j.cipher)
	w.unwritten.Add(int64(len(w.queued.bytes) - before))
	put.Owner.Retain()

	j.mu.Lock()
	put.Seq = j.end
	j.ages.Note(j.end, now, j.unsettled())
	j.end = put.End()
	j.size += len(put.Events)
	j.reserved -= room.Events
	j.mu.Unlock()

	w.queued.puts = append(w.queued.puts, put)
	w.wake()
	return put.End()
}

// WaitForDisk waits while the disk works and is behind the puts.
func (j *Journal) WaitForDisk() {
	for {
		room, err := j.Reserve(channel.Lease{}, 0)
		j.Cancel(room)
		if !errors.Is(err, errBusy) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// Progress implements channel.Channel.
func (j *Journal) Progress() (stored, safe uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stored, j.synced
}

// Take implements channel.Channel.
func (j *Journal) Take(limit int) (channel.Lease, bool) {
	for {
		j.mu.Lock()
		lease, ok := j.ready.Take(limit)
		j.readyBytes -= lease.Bytes
		more := j.next.position < j.stored
		j.mu.Unlock()
		if ok || !more || !j.reader.fill() {
			return lease, ok
		}
	}
}

// Head returns a position below which there is nothing to take.
func (j *Journal) Head() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if head, ok := j.ready.Head(); ok {
		return head
	}
	return j.next.position
}

// Commit implements channel.Channel.
func (j *Journal) Commit(leases []channel.Lease) {
	j.mu.Lock()
	for _, l := range leases {
		j.delivered.Add(l.Seq, l.End())
		j.settled.Add(l.Seq, l.End())
		j.size -= len(l.Events)
		l.Owner.Release()
	}
	j.mu.Unlock()
	j.save()
	j.writer.wake()
}

// Rollback implements channel.Channel.
func (j *Journal) Rollback(leases []channel.Lease) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ready.Return(leases)
	for _, l := range leases {
		j.readyBytes += l.Bytes
	}
}

// Len implements channel.Channel.
func (j *Journal) Len() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.size
}

// unsettled returns the first position with an event to deliver, or about that.
// The mutex is held.
func (j *Journal) unsettled() uint64 {
	if first := j.settled.Gap(0).Start; j.flume != nil && first < j.flume.end() {
		return first
	}
	for _, s := range j.segments {
		if first := j.settled.Gap(s.first).Start; first < s.end {
			return first
		}
	}
	return j.stored
}

// Oldest implements channel.Aged.
func (j *Journal) Oldest() time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.size == 0 {
		return time.Time{}
	}
	for _, ages := range []*channel.Ages{&j.ages, &j.earlierAges} {
		if at, ok := ages.Of(j.unsettled()); ok {
			return at
		}
	}
	return j.opened
}
