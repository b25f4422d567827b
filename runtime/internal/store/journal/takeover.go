package journal

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

const (
	// flumeBatch is the most events that one read takes from Flume's files.
	flumeBatch = 1000
	// progressEvery is how often a long replay of Flume's logs says how far it is.
	progressEvery = 2 * time.Second
)

// takeover is the backlog that Flume left in the folders. Its events have the positions
// from 0 on, ahead of all of ours. Its files are read in place and never changed, so only
// our checkpoint knows what of them is delivered.
type takeover struct {
	*flumelog.Backlog
	options flumelog.Options
	done    bool // All of it is finished, and the log has said so.
}

// end returns the position just past Flume's events.
func (t *takeover) end() uint64 { return uint64(t.Len()) }

// isFlumes reports whether a position is that of an event that Flume left.
func (j *Journal) isFlumes(position uint64) bool { return j.flume != nil && position < j.flume.end() }

// findTakeover sets j.flume if the folders hold a backlog of Flume's.
func (j *Journal) findTakeover() error {
	o := &j.options
	lastLogged := time.Now()
	options := flumelog.Options{
		CheckpointDir: o.CheckpointDir,
		BackupDir:     o.FlumeBackup,
		DataDirs:      o.DataDirs,
		Keys:          o.Keys,
		Damage:        func(err error) { j.damaged(fmt.Errorf("in Flume's files: %w", err)) },
		Progress: func(done, total int64) {
			if time.Since(lastLogged) > progressEvery {
				lastLogged = time.Now()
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

// readFlumes makes ready some of Flume's events, from a position on. Those that come
// before a failure are made ready too.
func (r *reader) readFlumes(position uint64) error {
	batch := r.batches.Get()
	next, err := r.journal.flume.Read(batch, int(position), flumeBatch)
	stoppedAt := uint64(next)
	if damage, isDamage := errors.AsType[*flumelog.EventError](err); isDamage {
		// Trying that one event again would not help.
		r.markLost(stoppedAt, stoppedAt+1, damage.Error())
		err = nil
	}
	r.lastPutTime = time.Time{}
	r.makeReady(batch, position, cursor{position: stoppedAt})
	return err
}

// noticeTakeoverDone tells the operator, once, that Flume's files can go.
func (j *Journal) noticeTakeoverDone() {
	if j.flume == nil || j.flume.done || j.flumesEventsLeft() > 0 {
		return
	}
	j.flume.done = true
	// The files stay until someone deletes them, and a power cut must not bring their events back.
	j.syncCheckpoint(copyAlways)
	j.logFlumesFilesCanGo()
}

// logTakeoverAtStop tells the operator whether Flume's files are still needed.
func (j *Journal) logTakeoverAtStop() {
	if j.flume == nil {
		return
	}
	if left := j.flumesEventsLeft(); left > 0 {
		j.env.Log.Info("Flume's backlog is not all delivered yet, so keep its files", "events", left)
		return
	}
	j.logFlumesFilesCanGo()
}

func (j *Journal) flumesEventsLeft() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.finished.Missing(0, j.flume.end())
}

func (j *Journal) logFlumesFilesCanGo() {
	files, err := flumelog.Files(j.flume.options)
	if err != nil {
		j.env.Log.Warn("cannot list Flume's files", component.Err(err))
		return
	}
	if len(files) > 0 {
		j.env.Log.Info("Flume's backlog is delivered, and its files can be deleted; delete them all before Flume starts again, or it will repeat their events",
			"files", strings.Join(files, " "))
	}
}
