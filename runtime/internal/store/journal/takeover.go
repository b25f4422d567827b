package journal

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

// takeover is the backlog that Flume left in the folders. It is read in place,
// and its events have the positions from 0 on, ahead of all of ours.
type takeover struct {
	*flumelog.Backlog
	options   flumelog.Options
	announced bool
}

func (t *takeover) end() uint64 { return uint64(t.Len()) }

func (j *Journal) findTakeover() error {
	o := &j.options
	lastSaid := time.Now()
	options := flumelog.Options{
		CheckpointDir: o.CheckpointDir, BackupDir: o.FlumeBackup, DataDirs: o.DataDirs, Keys: o.Keys,
		Damage: func(err error) { j.reader.damaged(fmt.Errorf("in Flume's files: %w", err)) },
		Progress: func(done, total int64) {
			if time.Since(lastSaid) > 2*time.Second {
				lastSaid = time.Now()
				j.env.Log.Info("reading Flume's logs", "percent", 100*done/max(total, 1))
			}
		},
	}
	backlog, err := flumelog.Open(options)
	if err != nil {
		return fmt.Errorf("cannot take over Flume's backlog: %w", err)
	}
	if backlog != nil {
		j.flume = &takeover{Backlog: backlog, options: options}
	}
	return nil
}

// read is reader.read for a position of Flume's.
func (t *takeover) read(r *reader, position uint64) error {
	b := r.batches.Get()
	next, err := t.Read(b, int(position), 1000)
	to := place{position: uint64(next)}
	if bad, ok := errors.AsType[*flumelog.EventError](err); ok {
		r.skip(to.position, to.position+1, bad.Error)
		err = nil
	}
	r.putAt = time.Time{}
	r.offer(channel.Lease{Events: b.Events, Seq: position, Owner: b}, to)
	return err
}

// announce says when Flume's files can go: as soon as they can, and at the stop.
func (t *takeover) announce(j *Journal, stopping bool) {
	if t == nil || t.announced && !stopping {
		return
	}
	j.mu.Lock()
	left := j.settled.Missing(0, t.end())
	j.mu.Unlock()
	if left > 0 {
		if stopping {
			j.env.Log.Info("Flume's backlog is not all delivered yet, so keep its files", "events", left)
		}
		return
	}
	if t.announced = true; !stopping {
		j.syncCheckpoint(true)
	}
	files, err := flumelog.Files(t.options)
	if err != nil {
		j.env.Log.Warn("cannot list Flume's files", component.Err(err))
	} else if len(files) > 0 {
		j.env.Log.Info("Flume's backlog is delivered, and its files can be deleted; delete them all before Flume starts again, or it will repeat their events",
			"files", strings.Join(files, " "))
	}
}
