package journal

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

// Locate implements channel.OnDisk. It works out the folders and the cipher, and
// changes nothing on the disk.
func (j *Journal) Locate(properties component.Properties) error {
	o := &j.options
	if err := o.fillDefaultDirs(properties); err != nil {
		return err
	}
	if err := o.makeDirsAbsolute(); err != nil {
		return err
	}

	if o.Keys == nil {
		if o.ActiveKey != "" {
			return errors.New("encryption.activeKey is set, but no encryption.keyProvider")
		}
		return nil
	}
	var err error
	j.cipher, err = o.Keys.Cipher(o.ActiveKey)
	return err
}

// fillDefaultDirs uses Flume's defaults, so that a backlog which it left there is found.
func (o *Options) fillDefaultDirs(properties component.Properties) error {
	if o.CheckpointDir != "" && len(o.DataDirs) > 0 {
		return nil
	}
	home, err := properties.Home()
	if err != nil {
		return fmt.Errorf("set checkpointDir and dataDirs, whose defaults need a home folder: %w", err)
	}
	base := filepath.Join(home, ".flume", "file-channel")
	if o.CheckpointDir == "" {
		o.CheckpointDir = filepath.Join(base, "checkpoint")
	}
	if len(o.DataDirs) == 0 {
		o.DataDirs = []string{filepath.Join(base, "data")}
	}
	return nil
}

// makeDirsAbsolute also drops a data folder that is named twice. The checkpoint records
// these paths, and the next start may have another working folder.
func (o *Options) makeDirsAbsolute() error {
	checkpointDir, err := filepath.Abs(o.CheckpointDir)
	if err != nil {
		return err
	}
	var dataDirs []string
	for _, given := range o.DataDirs {
		dir, err := filepath.Abs(given)
		if err != nil {
			return err
		}
		if !slices.Contains(dataDirs, dir) {
			dataDirs = append(dataDirs, dir)
		}
	}
	o.CheckpointDir = checkpointDir
	o.DataDirs = dataDirs
	return nil
}

// allDirs returns each of the folders once. A data folder may hold the checkpoint too.
func (o *Options) allDirs() []string {
	dirs := []string{o.CheckpointDir}
	for _, dir := range o.DataDirs {
		if dir != o.CheckpointDir {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Open implements channel.Channel.
func (j *Journal) Open(env channel.Env) error {
	j.env = env
	if err := j.open(); err != nil {
		return errors.Join(err, j.closeFiles())
	}
	return nil
}

func (j *Journal) open() error {
	env := &j.env
	if err := j.claimDirs(); err != nil {
		return err
	}
	damageCount := env.Counter("DamageCount")
	j.damaged = func(err error) {
		damageCount.Add(1)
		env.Log.Error("damage", component.Err(err))
	}
	if err := j.recover(asOwner); err != nil {
		return err
	}

	// Asking for a counter makes it, so that monitoring shows it at 0.
	for _, name := range []string{"EventPutErrorCount", "EventTakeErrorCount", "CheckpointWriteErrorCount"} {
		env.Counter(name)
	}
	// The lost events count as recovered too, so that the totals add up.
	lost := env.Counter("EventLostCount").Load()
	env.Counter("EventRecoveredCount").Add(int64(j.length) + lost)
	if j.length > 0 {
		env.Log.Info("has events from before", "events", j.length)
	}
	j.backlogSince = time.Now()
	if j.isFlumes(j.firstUnfinished()) {
		j.backlogSince = j.flume.Oldest()
	}

	// This claims the checkpoint's space, before puts can fill the disk.
	j.writeCheckpoint()
	j.writer.start()
	return nil
}

// claimDirs makes and locks the folders, and fails if anyone else is using them.
func (j *Journal) claimDirs() error {
	o := &j.options
	dirs := o.allDirs()
	for _, dir := range dirs {
		if err := disk.MkdirAll(o.FS, dir); err != nil {
			return err
		}
		if err := j.lockDir(dir); err != nil {
			return err
		}
	}
	if pid, held := o.FlumeHolder(dirs); held {
		return fmt.Errorf("process %d, probably a Flume agent, is using this channel's folders (%s); stop it first", pid, o.DataDirs[0])
	}
	return nil
}

func (j *Journal) lockDir(dir string) error {
	held, err := lock.Inherit(j.options.FS.Lock, filepath.Join(dir, channel.LockName))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("%s is locked: %w by another agent or channel; each file channel needs its own checkpointDir and dataDirs", dir, lock.ErrHeld)
	}
	if err != nil {
		return err
	}
	j.folderLocks = append(j.folderLocks, held)
	return nil
}

// Close implements channel.Channel.
func (j *Journal) Close() error { return errors.Join(j.Stop(), j.finish()) }

// Stop implements channel.Exact.
func (j *Journal) Stop() error {
	if j.stopped {
		return nil
	}
	j.stopped = true
	return j.writer.stop()
}

func (j *Journal) finish() error {
	j.syncCheckpoint(copyAlways)
	j.writer.deleteFinished(includeActive)
	j.logTakeoverAtStop()
	return j.closeFiles()
}

// closeFiles lets go of the folders' locks last, when nothing more can be written.
func (j *Journal) closeFiles() error {
	j.checkpoint.mu.Lock()
	defer j.checkpoint.mu.Unlock()
	errs := []error{j.reader.close()}
	if j.flume != nil {
		errs = append(errs, j.flume.Close())
	}
	if j.checkpoint.file != nil {
		errs = append(errs, j.checkpoint.file.Close())
	}
	for _, held := range j.folderLocks {
		errs = append(errs, held.Close())
	}
	return errors.Join(errs...)
}

// Check implements component.Checker.
func (j *Journal) Check(_ context.Context, env *component.Env) error {
	for _, dir := range j.options.allDirs() {
		if err := component.CheckWritable(dir); err != nil {
			return err
		}
	}
	contents, err := j.Inspect(env, func(err error) { env.Log.Warn("damage", component.Err(err)) })
	if err != nil {
		return err
	}
	// Reading an event shows whether the key is the right one.
	_, _, err = contents.Next()
	return errors.Join(err, contents.Close())
}
