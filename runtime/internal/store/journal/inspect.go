package journal

import (
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// Inspect implements channel.OnDisk.
func (j *Journal) Inspect(env *component.Env, damaged func(error)) (channel.Contents, error) {
	j.env = channel.Env{Env: env, Wake: func() {}}
	j.damaged = damaged
	if err := j.recover(readOnly); err != nil {
		return nil, errors.Join(err, j.closeFiles())
	}
	return contents{j}, nil
}

// contents is a journal that is only looked at. It has no writer, and one goroutine
// uses it, so it needs no locks.
type contents struct{ journal *Journal }

func (c contents) Close() error { return c.journal.closeFiles() }

func (c contents) Len() int { return c.journal.length }

func (c contents) Next() ([]event.Event, time.Time, error) {
	j := c.journal
	for j.ready.Empty() && j.next.position < j.stored {
		if err := j.reader.read(); err != nil {
			return nil, time.Time{}, err
		}
	}
	// The lease is never released, so the caller may keep the events.
	lease, _ := j.ready.Take(math.MaxInt)
	return lease.Events, j.reader.lastPutTime, nil
}

// Measure reads one record, and judges the rest by the sizes of the files.
func (c contents) Measure() (bytes int64, oldest time.Time, err error) {
	j := c.journal
	if j.isFlumes(j.next.position) {
		shareLeft := float64(j.finished.Missing(0, j.flume.end())) / float64(j.flume.end())
		bytes = int64(shareLeft * float64(j.flume.Bytes()))
		oldest = j.flume.Oldest()
		j.next.position = j.flume.end()
	}

	events, putTime, err := c.Next()
	if err != nil || len(events) == 0 {
		return bytes, oldest, err
	}
	if oldest.IsZero() {
		oldest = putTime
	}
	inSegments, err := c.segmentBytes()
	if err != nil {
		return 0, oldest, err
	}
	// What lies before the first undelivered record, in its segment, is delivered.
	bytes += inSegments - j.reader.lastOffset
	return max(bytes, 0), oldest, nil
}

// segmentBytes returns the size of the segment that is being read, and of all others
// with events to deliver.
func (c contents) segmentBytes() (int64, error) {
	j := c.journal
	var total int64
	for _, s := range j.segments {
		isFinished := j.finished.Missing(s.first, s.end) == 0
		if isFinished && s != j.next.segment {
			continue
		}
		size, err := disk.Size(j.options.FS, s.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // The agent has delivered and deleted it meanwhile.
		}
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}
