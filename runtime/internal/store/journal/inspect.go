package journal

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// Inspect implements channel.OnDisk.
func (j *Journal) Inspect(env *component.Env, damaged func(error)) (channel.Contents, error) {
	j.env = channel.Env{Env: env, Wake: func() {}}
	j.reader.damaged, j.reader.onlooker = damaged, true
	if err := j.recover(false); err != nil {
		return nil, errors.Join(err, j.release())
	}
	return contents{j}, nil
}

// contents is a journal that is only looked at, by one goroutine.
type contents struct{ j *Journal }

func (c contents) Close() error { return c.j.release() }

func (c contents) Len() int { return c.j.size }

func (c contents) Measure() (bytes int64, oldest time.Time, err error) {
	j := c.j
	if t := j.flume; t != nil && j.next.position < t.end() {
		left := float64(j.settled.Missing(0, t.end())) / float64(t.end())
		bytes, oldest, j.next.position = int64(left*float64(t.Bytes())), t.Oldest(), t.end()
	}
	events, putAt, err := c.Next()
	if err != nil || len(events) == 0 {
		return bytes, oldest, err
	}
	if oldest.IsZero() {
		oldest = putAt
	}
	bytes -= j.reader.began
	for _, s := range j.segments {
		if s != j.next.segment && j.settled.Missing(s.first, s.end) == 0 {
			continue
		}
		f, err := j.options.FS.OpenFile(s.path, os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return 0, oldest, err
		}
		size, err := f.Size()
		if err = errors.Join(err, f.Close()); err != nil {
			return 0, oldest, err
		}
		bytes += size
	}
	return max(bytes, 0), oldest, nil
}

func (c contents) Next() ([]event.Event, time.Time, error) {
	j := c.j
	for j.ready.Empty() && j.next.position < j.stored {
		if err := j.reader.read(); err != nil {
			return nil, time.Time{}, err
		}
	}
	// The batch is left to the garbage collector.
	lease, _ := j.ready.Take(math.MaxInt)
	return lease.Events, j.reader.putAt, nil
}
