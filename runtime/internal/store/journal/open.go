package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

// Locate implements channel.OnDisk. It settles the folders and the cipher.
func (j *Journal) Locate(properties component.Properties) (err error) {
	o := &j.options
	if o.CheckpointDir == "" || len(o.DataDirs) == 0 {
		home, err := properties.Home()
		if err != nil {
			return fmt.Errorf("set checkpointDir and dataDirs, whose defaults need a home folder: %w", err)
		}
		if o.CheckpointDir == "" {
			o.CheckpointDir = filepath.Join(home, ".flume", "file-channel", "checkpoint")
		}
		if len(o.DataDirs) == 0 {
			o.DataDirs = []string{filepath.Join(home, ".flume", "file-channel", "data")}
		}
	}
	if o.CheckpointDir, err = filepath.Abs(o.CheckpointDir); err != nil {
		return err
	}
	var dirs []string
	for _, dir := range o.DataDirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		} else if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	switch o.DataDirs = dirs; {
	case o.Keys != nil:
		j.cipher, err = o.Keys.Cipher(o.ActiveKey)
	case o.ActiveKey != "":
		err = errors.New("encryption.activeKey is set, but no encryption.keyProvider")
	}
	return err
}

// Open implements channel.Channel. It follows Locate.
func (j *Journal) Open(env channel.Env) (err error) {
	j.env = env
	defer func() {
		if err != nil {
			err = errors.Join(err, j.release())
		}
	}()
	o := &j.options
	dirs := append([]string{o.CheckpointDir}, slices.DeleteFunc(slices.Clone(o.DataDirs), func(dir string) bool { return dir == o.CheckpointDir })...)
	for _, dir := range dirs {
		if err := disk.MkdirAll(o.FS, dir); err != nil {
			return err
		}
		if err := j.lock(dir); err != nil {
			return err
		}
	}
	if pid, held := o.FlumeHolder(dirs); held {
		return fmt.Errorf("process %d, probably a Flume agent, is using this channel's folders (%s); stop it first", pid, o.DataDirs[0])
	}

	damage := env.Counter("DamageCount")
	j.reader.damaged = func(err error) {
		damage.Add(1)
		env.Log.Error("damage", component.Err(err))
	}
	if err := j.recover(true); err != nil {
		return err
	}
	for _, name := range []string{"EventPutErrorCount", "EventTakeErrorCount", "CheckpointWriteErrorCount", "EventLostCount"} {
		env.Counter(name)
	}
	env.Counter("EventRecoveredCount").Add(int64(j.size) + env.Counter("EventLostCount").Load())
	if j.opened = time.Now(); j.flume != nil && j.unsettled() < j.flume.end() {
		j.opened = j.flume.Oldest()
	}
	if j.size > 0 {
		env.Log.Info("has events from before", "events", j.size)
	}
	j.save()
	j.writer.start()
	return nil
}

// Check implements component.Checker.
func (j *Journal) Check(_ context.Context, env *component.Env) error {
	o := &j.options
	for _, dir := range append([]string{o.CheckpointDir}, o.DataDirs...) {
		if err := component.CheckWritable(dir); err != nil {
			return err
		}
	}
	contents, err := j.Inspect(env, func(err error) { env.Log.Warn("damage", component.Err(err)) })
	if err != nil {
		return err
	}
	_, _, err = contents.Next() // That needs the right key.
	return errors.Join(err, contents.Close())
}

func (j *Journal) lock(dir string) error {
	held, err := j.options.FS.Lock(filepath.Join(dir, channel.LockName))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("%s is locked: %w by another agent or channel; each file channel needs its own checkpointDir and dataDirs", dir, lock.ErrHeld)
	} else if err != nil {
		return err
	}
	j.locks = append(j.locks, held)
	return nil
}

// recover learns what the folders hold. It reads the last segment and no other,
// so its time does not grow with the backlog. Unless it is the owner it changes
// nothing, and an agent may be at work meanwhile.
func (j *Journal) recover(owner bool) error {
	o := &j.options
	// The segments that are listed hold all that the earlier states call stored,
	// except what the later states call delivered.
	earlier, err := loadStates(o, func(error) {})
	if err != nil {
		return err
	}
	if err := j.findSegments(earlier, owner); err != nil {
		return err
	}
	later, err := loadStates(o, j.reader.damaged)
	if err != nil {
		return err
	}
	if err := j.findTakeover(); err != nil {
		return err
	}
	j.merge(append(later, earlier...))

	var last state
	for _, s := range earlier {
		if s.stored > last.stored || s.stored == last.stored && s.oldest > last.oldest {
			last = s
		}
	}
	if err := j.measureSegments(last, owner); err != nil {
		return err
	}
	if j.end = last.stored; len(j.segments) > 0 {
		j.end = max(j.end, j.segments[len(j.segments)-1].end)
	}
	if n := len(j.delivered); n > 0 {
		j.end = max(j.end, j.delivered[n-1].End)
	}
	if j.end < separate {
		j.end = separate + rand.Uint64N(1<<62)
	}
	j.stored, j.synced, j.settled = j.end, j.end, slices.Clone(j.delivered)

	accounted := slices.Clone(j.delivered)
	for _, s := range j.segments {
		j.size += int(j.delivered.Missing(s.first, s.end))
		accounted.Add(s.first, s.end)
	}
	if j.flume != nil {
		j.size += int(j.delivered.Missing(0, j.flume.end()))
	}
	if missing := accounted.Missing(last.oldest, last.stored); missing > 0 && missing < separate {
		j.reader.lost(missing, fmt.Errorf("%d events that were stored are damaged, or their files are in none of %q", missing, j.marks.state.folders[1:]))
	}
	j.skipSettled()
	return nil
}

// findSegments looks in the data folders, and in those that the settings no
// longer name but that still have segments of this journal.
func (j *Journal) findSegments(states []state, owner bool) error {
	o := &j.options
	folders := append([]string{o.CheckpointDir}, o.DataDirs...)
	for _, dir := range o.DataDirs {
		found, err := listSegments(o.FS, dir)
		if err != nil {
			return err
		}
		j.segments = append(j.segments, found...)
	}
	for _, s := range states {
		if s.folders[0] != o.CheckpointDir {
			continue // These folders are a copy, and the original's are not ours to empty.
		}
		for _, dir := range s.folders[1:] {
			if slices.Contains(folders[1:], dir) {
				continue
			}
			found, err := listSegments(o.FS, dir)
			if err != nil {
				return err
			}
			found = slices.DeleteFunc(found, func(f *segment) bool { return f.first+separate < s.oldest || f.first > s.stored+separate })
			if len(found) > 0 && owner && dir != o.CheckpointDir {
				if err := j.lock(dir); errors.Is(err, lock.ErrHeld) {
					continue // Another channel has the folder now, and delivers what is in it.
				} else if err != nil {
					return err
				}
			}
			if len(found) > 0 {
				j.segments, folders = append(j.segments, found...), append(folders, dir)
			}
		}
	}
	j.segments, j.marks.state.folders = order(j.segments), folders
	return nil
}

// merge takes as delivered whatever any of the states does.
func (j *Journal) merge(states []state) {
	fingerprint := &j.marks.state.fingerprint
	if j.flume != nil {
		sum := j.flume.Fingerprint()
		*fingerprint = string(sum[:])
	} else if len(states) > 0 {
		*fingerprint = states[0].fingerprint // Flume's files may come back.
	}
	var spans []channel.Span
	for _, s := range states {
		for _, span := range s.delivered {
			if span.Start >= separate || s.fingerprint == *fingerprint {
				spans = append(spans, span)
			}
		}
	}
	// In this order each is added at the end, which keeps many spans quick.
	slices.SortFunc(spans, func(a, b channel.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		j.delivered.Add(span.Start, span.End)
	}
}

// measureSegments finds where each segment ends, and cuts off a torn tail.
func (j *Journal) measureSegments(last state, owner bool) error {
	for i, s := range j.segments {
		j.writer.serial = max(j.writer.serial, s.serial)
		if i+1 < len(j.segments) && j.segments[i+1].first-s.first < separate {
			s.end = j.segments[i+1].first
			continue
		}
		tail, err := s.scan(j.options.FS, owner)
		if errors.Is(err, fs.ErrNotExist) {
			s.end = s.first
			continue
		} else if err != nil {
			return err
		}
		// Bytes that had been synced are damage, not a torn write, and stay as evidence.
		if synced := last.stored > s.end && last.stored-s.end < separate; tail > 0 && owner && !synced {
			j.env.Log.Warn("cut off a torn or damaged last batch", "file", s.path, "offset", s.size, "bytes", tail)
			if err := s.cut(j.options.FS); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close implements channel.Channel.
func (j *Journal) Close() error {
	err := j.writer.stop()
	j.syncCheckpoint(true)
	j.writer.reclaim(true)
	j.flume.announce(j, true)
	return errors.Join(err, j.release())
}

func (j *Journal) release() error {
	j.marks.mu.Lock()
	defer j.marks.mu.Unlock()
	errs := []error{j.reader.close()}
	if j.flume != nil {
		errs = append(errs, j.flume.Close())
	}
	if j.marks.file != nil {
		errs = append(errs, j.marks.file.Close())
	}
	for _, held := range j.locks {
		errs = append(errs, held.Close())
	}
	return errors.Join(errs...)
}
