package journal

import (
	"io"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

const (
	// formatVersion is that of the segments and the checkpoint. Version 1 has no claims,
	// and smaller slots without a serial and an exact state.
	formatVersion = 2
	// firstOwnPosition is the lowest position that a put can get. Those below it are
	// for the events that Flume left.
	firstOwnPosition = 1 << 32
	// foreignDistance tells journals apart. Each starts at a random position, so two
	// positions that are further apart than this belong to different ones.
	foreignDistance = 1 << 32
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
	DataDirs      []string // likewise; segments go to each in turn
	// FlumeHolder finds a Flume that is using some folders.
	FlumeHolder func(dirs []string) (pid int, found bool)
	FlumeBackup string // the folder of Flume's second checkpoint, if any
	Limits      channel.Limits
	MaxFileSize int64 // bytes; a segment exceeds it only to hold one large put
	MinFree     int64 // Puts are refused while no data folder has this many bytes free.
	// SyncEvery, unless it is 0, lets a put count as stored once it is written,
	// and syncs at this interval.
	SyncEvery time.Duration
	Keys      Keys // nil for no encryption
	ActiveKey string
}

// Journal is a channel.Channel.
type Journal struct {
	// These do not change once the journal is open.
	options     Options
	env         channel.Env
	cipher      channel.Cipher
	folderLocks []io.Closer
	flume       *takeover   // nil if Flume left nothing
	damaged     func(error) // reports what had to be passed over
	// backlogSince stands in for the time of a put that is not yet read from the disk.
	backlogSince time.Time
	stopped      bool
	foundDamage  bool // at the start
	epochs       []epoch

	writer     writer
	reader     reader
	checkpoint checkpoint

	// mu guards the rest. It is never held across disk access.
	mu       sync.Mutex
	length   int   // events that are put and not finished
	reserved int   // events that Reserve has promised room to
	refusal  error // why no put can be stored now, or nil

	// Each of these is one past the last such position: synced <= stored <= end.
	synced, stored, end uint64

	// doubtful is the positions whose sync has failed. A later sync does not make them safe.
	doubtful channel.Spans

	segments  []*segment    // oldest first
	delivered channel.Spans // what the checkpoint records
	finished  channel.Spans // delivered or lost

	claimed holdings          // by all puts
	held    holdings          // by those that are stored
	heldSum heldSum           // held, for the checkpoint
	notes   map[string][]byte // by sink

	// Every event before next is ready, leased or finished.
	next       cursor
	ready      channel.Queue
	readyBytes int

	putTimes     channel.Ages // of the events that were put since Open
	readPutTimes channel.Ages // of those that were read from the disk, which may be older
}

// cursor is where reading goes on.
type cursor struct {
	position uint64
	// If segment holds position, its record lies at or after offset. That saves
	// scanning the file from its start. The segment may be nil, or another one.
	segment *segment
	offset  int64
}

// New returns a journal that has not touched the disk.
func New(o Options) *Journal {
	o.Limits.Durable = true
	o.Limits.TransactionCapacity = min(o.Limits.TransactionCapacity, o.Limits.Capacity)
	// Without a sync for each put, a power cut could leave a claim and take its events.
	o.Limits.Exact = o.SyncEvery == 0
	j := &Journal{options: o, refusal: errClosed, claimed: holdings{}, held: holdings{}, notes: map[string][]byte{}}
	j.writer.journal = j
	j.reader.journal = j
	j.reader.scanner.NewestVersion = formatVersion
	return j
}

// Limits implements channel.Channel.
func (j *Journal) Limits() channel.Limits { return j.options.Limits }

// Folder implements channel.OnDisk.
func (j *Journal) Folder() (string, channel.Cipher) { return j.options.DataDirs[0], j.cipher }

// Len implements channel.Channel.
func (j *Journal) Len() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.length
}

// Oldest implements channel.Aged.
func (j *Journal) Oldest() time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.length == 0 {
		return time.Time{}
	}
	position := j.firstUnfinished()
	if at, known := j.putTimes.Of(position); known {
		return at
	}
	if at, known := j.readPutTimes.Of(position); known {
		return at
	}
	return j.backlogSince
}

// firstUnfinished returns the position of the oldest stored event that is still to be
// delivered, or j.stored if there is none. The caller holds j.mu.
func (j *Journal) firstUnfinished() uint64 {
	if first := j.finished.Gap(0).Start; j.isFlumes(first) {
		return first
	}
	for _, s := range j.segments {
		if first := j.finished.Gap(s.first).Start; first < s.end {
			return first
		}
	}
	return j.stored
}
