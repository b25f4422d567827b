package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/internal/store/saved"
	"github.com/flumec/flumec/runtime/internal/store/state"
)

// describe says whose a folder was, and what it holds.
func describe(o orphan) string {
	var parts []string
	files, _ := saved.Store{FS: disk.OS{}, Dir: filepath.Join(o.Path, saved.Folder)}.Files() // The folder has just been read.
	events := 0
	for _, f := range files {
		events += f.Events
	}
	if events > 0 {
		parts = append(parts, fmt.Sprintf("%d saved events", events))
	}
	if n := len(o.contents.Events) - len(files); n > 0 {
		parts = append(parts, fmt.Sprintf("%d files of set-aside events", n))
	}
	if n := len(o.contents.Private); n > 0 {
		parts = append(parts, fmt.Sprintf("%d files of unfinished work", n))
	}
	if o.contents.Bookmark {
		parts = append(parts, "a bookmark")
	}
	owner := fmt.Sprintf("%s %s", o.Label.Kind, o.Label.Name)
	if o.Label.Type != "" {
		owner += " (" + o.Label.Type + ")"
	}
	return fmt.Sprintf("%s of %s, %d bytes", strings.Join(parts, ", "), owner, o.contents.Bytes)
}

// onLeftovers lists the leftovers, or adopts, exports or discards those in a folder.
func (c *channelCommand) onLeftovers(v *survey, leftovers []orphan) error {
	if c.adopt == "" && c.export == "" && c.remove == "" {
		for _, o := range leftovers {
			fmt.Fprintf(c.out, "%s: %s", o.Path, describe(o))
			if o.Labelled {
				fmt.Fprintf(c.out, ", left by agent %s (%s)", o.Label.Agent, o.Label.Program)
			}
			fmt.Fprintln(c.out)
		}
		if len(leftovers) == 0 {
			fmt.Fprintln(c.out, "nothing is left over")
		}
		return nil
	}

	// An export comes before a discard, and must have succeeded.
	for _, action := range []struct {
		folder string
		do     func(*survey, orphan) error
	}{{c.export, c.exportLeftover}, {c.adopt, c.adoptLeftover}, {c.remove, c.discardLeftover}} {
		if action.folder == "" {
			continue
		}
		chosen := slices.DeleteFunc(slices.Clone(leftovers), func(o orphan) bool {
			return !sameFolder(action.folder, o.Path) && !sameFolder(action.folder, o.Root)
		})
		if len(chosen) == 0 {
			return fmt.Errorf("%s is not one of the folders that `channel leftovers` lists", action.folder)
		}
		for _, o := range chosen {
			if err := action.do(v, o); err != nil {
				return fmt.Errorf("%s: %w", o.Path, err)
			}
		}
	}
	return nil
}

func (c *channelCommand) exportLeftover(v *survey, o orphan) error {
	var cipher channel.Cipher
	for _, ch := range v.agent.channels {
		if dir, key := ch.channelFolder(); key != nil && (cipher == nil || dir == o.Root) {
			cipher = key
		}
	}
	env := component.NewEnv(o.Label.Kind, o.Label.Name, v.agent.options.Log, nil)
	found, err := c.readSaved(env, saved.Store{FS: disk.OS{}, Dir: filepath.Join(o.Path, saved.Folder), Cipher: cipher}, true)
	err = errors.Join(append(found.damage, err)...)

	store := aside.Store{FS: disk.OS{}, Dir: filepath.Join(o.Path, aside.Folder), Cipher: cipher}
	for _, name := range o.contents.Events {
		if strings.HasPrefix(name, aside.Folder) {
			entries, damage := store.Read(filepath.Join(o.Path, name))
			err = errors.Join(err, damage, c.writeEntries(env, entries))
		}
	}
	if len(o.contents.Private) == 0 {
		return err
	}
	if c.remove != "" {
		return errors.Join(err, errors.New("it has files of unfinished work, which an export does not cover, so nothing was discarded"))
	}
	env.Log.Warn("these files are not events, and may hold output that was never finished; copy them, or adopt the folder",
		"folder", o.Path, "files", strings.Join(o.contents.Private, " "))
	return err
}

func (c *channelCommand) discardLeftover(v *survey, o orphan) error {
	held := describe(o)
	if err := os.RemoveAll(o.Path); err != nil {
		return err
	}
	v.agent.options.Log.Info("discarded", "folder", o.Path, "held", held)
	return nil
}

func (c *channelCommand) adoptLeftover(v *survey, o orphan) error {
	heir, err := c.heirOf(v.agent, o)
	if err != nil {
		return err
	}
	if err := v.lockOwn(); errors.Is(err, lock.ErrHeld) {
		return errors.New("the agent is running; stop it first")
	} else if err != nil {
		return err
	}
	if o.inTheWay {
		o.Folder, err = state.SetApart(o.Folder)
		if err != nil {
			return err
		}
	}
	held := describe(o)
	if err := v.give(o, heir); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "%s %s has adopted %s\n", heir.env.Kind, heir.env.Name, held)
	return nil
}

// heirOf returns the component that --only names, or else the one of the folder's
// name, or else the only one of its kind.
func (c *channelCommand) heirOf(a *Agent, o orphan) (*storage, error) {
	kind := o.Label.Kind
	if c.only != "" {
		if st := a.storageOf(kind, c.only); st != nil {
			return st, nil
		}
		return nil, fmt.Errorf("it is a %s's, and agent %s has no %[1]s called %[3]q", kind, a.info.Name, c.only)
	}
	for _, st := range a.storages() {
		if st.env.Kind == kind && (st.env.Name == o.Label.Name || st.label.Sole) {
			return st, nil
		}
	}
	return nil, fmt.Errorf("name the %s that should have it with --only", kind)
}

// lockOwn takes the locks that a running agent would hold.
func (v *survey) lockOwn() error {
	if v.ownsAll {
		return nil
	}
	if v.root != "" {
		held, err := state.LockRoot(v.root)
		if err != nil {
			return err
		}
		v.locks = append(v.locks, held)
	}
	for _, folder := range v.agent.channelFolders() {
		if !isFolder(folder) {
			continue
		}
		held, err := lock.File(filepath.Join(folder, channel.LockName))
		if err != nil {
			return err
		}
		v.locks = append(v.locks, held)
	}
	v.ownsAll = true
	return nil
}
