// Package flumelog reads the events that a file channel of Flume 1.6 to 1.11
// has not delivered. It changes no file.
//
// Flume appends puts, takes, commits and rollbacks to logs, and names an event
// by the place of its put. A checkpoint lists the queue at one moment. The
// backlog is that list with the later records applied, or all the records if
// no checkpoint can be trusted. Where damage leaves doubt, an event stays in
// the backlog: a repeat is better than a loss.
package flumelog

import (
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

// Keys decrypts logs. It is an interface so that only an agent with encryption
// links a cipher.
type Keys interface {
	// LogDecrypter returns a function that decrypts, in place, a record of a log
	// with this key and IV, or the start of one. One goroutine calls it at a time.
	LogDecrypter(alias string, iv []byte) (func(record []byte), error)
}

// Options says where a channel lies. Folders need not exist.
type Options struct {
	CheckpointDir string
	BackupDir     string // may be empty
	DataDirs      []string
	Keys          Keys // may be nil

	// Progress, if set, is told now and then how many bytes of logs are replayed.
	Progress func(done, total int64)
	// Damage, if set, is told of each fault that Open works around.
	Damage func(error)
}

// Backlog is Flume's undelivered events, in queue order. It is safe for
// concurrent use.
type Backlog struct {
	queue       []pointer
	logs        map[int32]*log
	fingerprint [16]byte
	bytes       int64
	oldest      time.Time

	mu     sync.Mutex
	window window
	plain  []byte // a decrypted record
	names  event.Names
}

// Open finds the backlog. It returns nil if Flume left no logs. Unless Flume has
// stopped, which Holder can tell, the result is only a snapshot.
func Open(options Options) (*Backlog, error) {
	if options.Damage == nil {
		options.Damage = func(error) {}
	}
	if options.Progress == nil {
		options.Progress = func(int64, int64) {}
	}
	b := &Backlog{logs: map[int32]*log{}}
	if err := b.open(options); err != nil || len(b.logs) == 0 {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Backlog) open(options Options) error {
	dirs, err := openLogs(options, b.logs)
	if err != nil || len(b.logs) == 0 {
		return err
	}
	if b.queue, err = replay(findCheckpoint(options), dirs, b.logs, options); err != nil {
		return err
	}
	b.dropHomeless(options.Damage)
	if err := b.identify(); err != nil {
		return err
	}
	return b.estimate()
}

// dropHomeless removes the events whose logs are gone.
func (b *Backlog) dropHomeless(damage func(error)) {
	missing := map[int32]int{}
	last := int32(-1) // a log that exists
	b.queue = slices.DeleteFunc(b.queue, func(p pointer) bool {
		if p.log() != last && b.logs[p.log()] == nil {
			missing[p.log()]++
			return true
		}
		last = p.log()
		return false
	})
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		damage(fmt.Errorf("log-%d, with %d queued events, is in none of the data directories", id, missing[id]))
	}
}

// identify sums the queue, and the ids in a sample of its records.
// Flume seeds those from the clock, so a later channel does not repeat them.
func (b *Backlog) identify() error {
	sum := md5.New()
	buf := make([]byte, 0, 32<<10)
	var marks []pointer
	for chunk := range slices.Chunk(b.queue, cap(buf)/8) {
		buf = buf[:0]
		for _, p := range chunk {
			buf = binary.BigEndian.AppendUint64(buf, uint64(p))
		}
		sum.Write(buf)
		marks = append(marks, chunk[0], chunk[len(chunk)-1])
	}
	if len(b.queue) == 0 {
		for _, id := range slices.Sorted(maps.Keys(b.logs)) {
			marks = append(marks, at(id, 0))
		}
	}
	for _, p := range marks {
		start, err := b.window.get(b.logs[p.log()], p.offset(), frameSize+headerSize, 0)
		if err != nil {
			return err
		}
		sum.Write(start)
	}
	sum.Sum(b.fingerprint[:0])
	return nil
}

// estimate measures a sample of the events.
func (b *Backlog) estimate() error {
	const samples = 64
	var total, count int64
	for i := 0; i < len(b.queue); i += len(b.queue)/samples + 1 {
		l := b.logs[b.queue[i].log()]
		r, ok, err := b.window.record(l, b.queue[i].offset(), 0)
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		if count == 0 {
			// Write orders count up from the time at which Flume started.
			b.oldest = time.UnixMilli(min(r.order, l.modified.UnixMilli()))
		}
		total, count = total+r.size, count+1
	}
	b.bytes = total * int64(len(b.queue)) / max(count, 1)
	return nil
}

// Len returns the number of events.
func (b *Backlog) Len() int { return len(b.queue) }

// Fingerprint tells backlogs apart. It is the same for a copy of the files.
func (b *Backlog) Fingerprint() [16]byte { return b.fingerprint }

// Bytes returns about how much of the logs the events take up.
func (b *Backlog) Bytes() int64 { return b.bytes }

// Oldest returns roughly when the first event was put, or the zero time if
// there is none. Flume does not record it.
func (b *Backlog) Oldest() time.Time { return b.oldest }

// Close closes the logs.
func (b *Backlog) Close() error {
	var errs []error
	for _, l := range b.logs {
		errs = append(errs, l.file.Close())
	}
	return errors.Join(errs...)
}
