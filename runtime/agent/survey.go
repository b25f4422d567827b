package agent

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/internal/store/state"
)

// survey is a look at the stored state that may be the agent's. Until it is closed,
// no other agent claims a root or moves a folder.
type survey struct {
	agent *Agent
	base  state.Base
	locks []io.Closer
	// root is the agent's own folder, or empty. ownRoots has its twins' too.
	root     string
	ownRoots []string
	// idle are the roots of namesakes and related agents that do not run.
	idle []string
	// orphans are the folders that hold something, and that no running component has.
	orphans []orphan
	// ownsAll is set once a command has the locks of a running agent.
	ownsAll bool
}

type orphan struct {
	state.Folder
	contents state.Contents
	// inTheWay is set if a sink of another type now has the folder's name.
	inTheWay bool
	// foreign is set if it lies in the home folder, and the agent was told of another.
	foreign bool
}

// survey looks for the agent's state. An agent that starts claims its root, and a command does not.
func (a *Agent) survey(starting bool) (*survey, error) {
	v := &survey{agent: a}
	var errs []error
	if base, err := a.base(); err == nil {
		v.base = base
		errs = append(errs, v.lookInBase(starting))
	}
	for _, folder := range a.channelFolders() {
		folders, err := state.Folders(folder)
		errs = append(errs, err, v.lookInOwn(folders))
	}
	if home, err := a.homeBase(); err == nil && a.options.StateDir != "" && !sameFolder(home.Dir, v.base.Dir) {
		v.lookInHome(home)
	}
	return v, errors.Join(errs...)
}

func (v *survey) close() {
	for _, held := range v.locks {
		_ = held.Close() // Nothing was written to it.
	}
	v.locks = nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (a *Agent) channelFolders() (dirs []string) {
	for _, c := range a.channels {
		if dir, _ := c.channelFolder(); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	return sortedSet(dirs)
}

// lockBase reports false if the base is not there, and so holds no state.
func (v *survey) lockBase(base state.Base) (exists bool, err error) {
	if _, absent := os.Stat(base.Dir); absent != nil {
		return false, nil //nolint:nilerr // A home that cannot be reached is no fault until it is needed.
	}
	held, err := base.Lock()
	if err != nil {
		return false, err
	}
	v.locks = append(v.locks, held)
	return true, nil
}

func (v *survey) lookInBase(starting bool) error {
	a := v.agent
	if exists, err := v.lockBase(v.base); !exists {
		return err
	}
	if starting {
		if err := a.state.claim(v.base, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		v.root = a.state.dir
	} else if a.placeUnknown {
		// A shell may lack a late value that the agent has.
		v.base.Setup = ""
	}
	roots, err := v.base.Roots()
	for _, root := range roots {
		if root.Own {
			v.ownRoots = append(v.ownRoots, root.Path)
		}
		if root.Own && !starting && v.root == "" {
			v.root = root.Path
		}
		if root.Path == v.root {
			err = errors.Join(err, v.lookInOwn(root.Folders))
		} else {
			err = errors.Join(err, v.lookInOther(root, false))
		}
	}
	return err
}

// lookInHome finds what the agent kept before it was given --state-dir. That is never
// taken unasked, since the flag is also how a rehearsal keeps away from real state.
func (v *survey) lookInHome(home state.Base) {
	// Trouble with a folder that the agent was told not to use is not its own.
	if exists, _ := v.lockBase(home); !exists {
		return
	}
	roots, _ := home.Roots()
	for _, root := range roots {
		root.Namesake = root.Own
		_ = v.lookInOther(root, true)
	}
}

// lookInOwn looks at the folders in a root that only this agent uses.
func (v *survey) lookInOwn(folders []state.Folder) error {
	for _, f := range folders {
		f = v.assumeOwn(f)
		contents, err := state.ContentsOf(f.Path)
		if err != nil {
			return err
		}
		owner := v.agent.storageOf(f.Label.Kind, f.Label.Name)
		inPlace := owner != nil && owner.dirUnder(v.root) == f.Path
		unusable := inPlace && len(contents.Private) > 0 && f.Label.Type != owner.label.Type
		if !contents.Empty() && (!inPlace || unusable) {
			v.orphans = append(v.orphans, orphan{Folder: f, contents: contents, inTheWay: unusable})
		}
	}
	return nil
}

// assumeOwn gives a folder with no label that of the component of its name.
func (v *survey) assumeOwn(f state.Folder) state.Folder {
	if st := v.agent.storageOf(f.Label.Kind, f.Label.Name); st != nil && !f.Labelled {
		f.Label = st.label
	}
	return f
}

func (v *survey) lookInOther(root state.Root, foreign bool) error {
	labels := v.agent.labels()
	folders := slices.DeleteFunc(root.Folders, func(f state.Folder) bool { return !root.Namesake && !state.Related(labels, f) })
	if len(folders) == 0 && !root.Namesake {
		return nil
	}
	held, err := state.LockRoot(root.Path)
	if errors.Is(err, lock.ErrHeld) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer held.Close() //nolint:errcheck // Nothing was written to it.

	if !foreign {
		v.idle = append(v.idle, root.Path)
	}
	for _, f := range folders {
		if root.Own {
			f = v.assumeOwn(f)
		}
		contents, err := state.ContentsOf(f.Path)
		if err != nil {
			return err
		}
		if !contents.Empty() {
			v.orphans = append(v.orphans, orphan{Folder: f, contents: contents, foreign: foreign})
		}
	}
	return nil
}

// follower is an orphan and the component that it served.
type follower struct {
	orphan
	owner *storage
}

// divide tells the orphans that follow a component from those that are left over.
func (v *survey) divide() (followers []follower, leftovers []orphan) {
	var (
		storages []*storage
		labels   []state.Label
	)
	for _, st := range v.agent.storages() {
		if !v.hasOwn(st) {
			storages = append(storages, st)
			labels = append(labels, st.label)
		}
	}
	var (
		candidates []orphan
		folders    []state.Folder
	)
	for _, o := range v.orphans {
		if !o.foreign {
			candidates = append(candidates, o)
			folders = append(folders, o.Folder)
		}
	}

	follows := state.Match(labels, folders)
	for i, st := range storages {
		if j, ok := follows[i]; ok {
			followers = append(followers, follower{candidates[j], st})
		}
	}
	for _, o := range v.orphans {
		follows := slices.ContainsFunc(followers, func(f follower) bool { return f.Path == o.Path })
		// A bookmark alone only spares its source some reading.
		if !follows && !o.contents.OnlyBookmark() {
			leftovers = append(leftovers, o)
		}
	}
	return followers, leftovers
}

func (v *survey) hasOwn(st *storage) bool {
	dir := st.dirUnder(v.root)
	if dir == "" || slices.ContainsFunc(v.orphans, func(o orphan) bool { return o.Path == dir }) {
		return false
	}
	contents, err := state.ContentsOf(dir)
	return err != nil || !contents.Empty()
}

// clearTheWay renames the folders that a sink of another type must not take for its own.
func (v *survey) clearTheWay() (err error) {
	for i := range v.orphans {
		if o := &v.orphans[i]; o.inTheWay {
			o.Folder, err = state.SetApart(o.Folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// give moves what an orphan holds to a component.
func (v *survey) give(o orphan, to *storage) error {
	if to.dirUnder(v.root) == "" {
		if err := v.claimRoot(); err != nil {
			return err
		}
	}
	return state.Move(o.Folder, to.dirUnder(v.root), to.label)
}

func (v *survey) claimRoot() error {
	a := v.agent
	if _, absent := os.Stat(v.base.Dir); absent != nil {
		// The survey has no lock on a base that was not there.
		root, err := a.root(true)
		v.root = root
		return err
	}
	err := a.state.claim(v.base, true)
	v.root = a.state.dir
	return err
}

// gatherState brings each component the state that an edit has parted it from, and
// announces the rest. Trouble with that is no reason not to start.
func (a *Agent) gatherState() {
	log := a.options.Log
	v, err := a.survey(true)
	defer v.close()
	err = errors.Join(err, v.clearTheWay())
	if err != nil {
		log.Error("cannot look at all of the stored state, so events may be waiting there", component.Err(err))
	}

	followers, leftovers := v.divide()
	for _, f := range followers {
		held := describe(f.orphan)
		err := v.give(f.orphan, f.owner)
		if err == nil {
			f.owner.env.Log.Info("its state has followed it from another folder", "from", f.Path, "holds", held)
			continue
		}
		if !errors.Is(err, state.ErrStays) {
			f.owner.env.Log.Error("cannot move its state from another folder", "from", f.Path, component.Err(err))
		}
		f.contents, _ = state.ContentsOf(f.Path) // It was read a moment ago.
		leftovers = append(leftovers, f.orphan)
	}
	for _, o := range leftovers {
		log.Warn("state is left over from an edit, or from another agent that is not running; see `flumec channel leftovers`",
			"folder", o.Path, "holds", describe(o))
	}

	for _, st := range a.storages() {
		// The label of a folder beside a file channel must keep up with edits.
		if dir := st.dirUnder(v.root); dir != "" && isFolder(dir) {
			_, _ = st.dir(true) // Whoever writes there reports a failure.
		}
	}
	for _, root := range v.idle {
		_ = state.Tidy(root) // An empty folder that stays does no harm.
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
