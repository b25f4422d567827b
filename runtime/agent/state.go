package agent

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/state"
)

// stateRoot is the agent's own folder. It is made only when something needs it,
// so that an agent runs with a read-only root and no home.
type stateRoot struct {
	mu   sync.Mutex
	dir  string // empty until it is claimed
	lock io.Closer
}

func (r *stateRoot) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lock != nil {
		_ = r.lock.Close() // Nothing was written to it.
		r.lock = nil
	}
}

// base returns the folder that holds the agent's own.
func (a *Agent) base() (state.Base, error) {
	if a.options.StateDir != "" {
		return a.baseIn(a.options.StateDir), nil
	}
	return a.homeBase()
}

func (a *Agent) homeBase() (state.Base, error) {
	home, err := a.options.Properties.Home()
	if err != nil {
		return state.Base{}, fmt.Errorf("no folder for the agent's state: %w; pass --state-dir", err)
	}
	return a.baseIn(filepath.Join(home, ".flumec")), nil
}

func (a *Agent) baseIn(dir string) state.Base {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%s\x00%s", a.info.Identity, strings.Join(a.identity, "\x00"))
	return state.Base{Dir: dir, Agent: a.info.Name, ID: hash.Sum64(), Setup: a.setup}
}

// root returns the agent's own folder. Unless told to create it, it fails with
// fs.ErrNotExist if the agent has none yet.
func (a *Agent) root(create bool) (string, error) {
	r := &a.state
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dir != "" {
		return r.dir, nil
	}
	if !create {
		return "", fs.ErrNotExist
	}
	base, err := a.base()
	if err != nil {
		return "", err
	}
	if err := disk.MkdirAll(disk.OS{}, base.Dir); err != nil {
		return "", err
	}
	baseLock, err := base.Lock()
	if err != nil {
		return "", err
	}
	defer baseLock.Close() //nolint:errcheck // Nothing was written to it.
	err = r.claim(base, true)
	return r.dir, err
}

// claim needs the base's lock, and the mutex once the agent runs.
func (r *stateRoot) claim(base state.Base, create bool) error {
	if r.dir != "" {
		return nil
	}
	dir, held, err := base.Claim(create)
	if err == nil {
		r.dir = dir
		r.lock = held
	}
	return err
}

// storage is what one source, channel or sink keeps on disk: where that lies, its
// label, and the events that it has set aside.
type storage struct {
	agent *Agent
	env   *component.Env
	// beside is the channel whose folder and cipher the state uses, if it has them.
	beside *Channel
	// declared is set if the component is one of the configuration's, and not a replay.
	declared bool

	typeName string
	place    string // see At
	label    state.Label

	making sync.Mutex
	made   bool // The folder exists, and has the label.

	aside asideStore
	taps  taps
}

func (a *Agent) newStorage(env *component.Env) *storage {
	s := &storage{agent: a, env: env}
	s.taps.name(env.Kind, env.Name)
	return s
}

// channelFolder returns the channel's folder if the state lies there, and its cipher.
func (s *storage) channelFolder() (dir string, cipher channel.Cipher) {
	if s.beside != nil {
		dir, cipher = s.beside.channelFolder()
	}
	if s.agent.options.StateDir != "" {
		dir = ""
	}
	return dir, cipher
}

func (c *Channel) channelFolder() (dir string, cipher channel.Cipher) {
	if c.onDisk != nil {
		return c.onDisk.Folder()
	}
	return "", nil
}

// useFolderOf makes c the channel that the state lies beside, if it is the first
// with a folder, or the first with a cipher.
func (s *storage) useFolderOf(c *Channel) {
	dir, cipher := c.channelFolder()
	_, present := s.channelFolder()
	if dir != "" && (s.beside == nil || present == nil && cipher != nil) {
		s.beside = c
	}
}

// dirUnder returns the component's folder, given the agent's own. It is empty if the
// component needs that, and the agent has none.
func (s *storage) dirUnder(agentRoot string) string {
	root, _ := s.channelFolder()
	if root == "" {
		root = agentRoot
	}
	if root == "" {
		return ""
	}
	return state.Path(root, s.env.Kind, s.env.Name)
}

// dir returns the component's folder. Unless told to create it, it may not be there,
// or dir may fail with fs.ErrNotExist.
func (s *storage) dir(create bool) (string, error) {
	if !s.declared {
		return "", errors.ErrUnsupported
	}
	dir := s.dirUnder("")
	if dir == "" {
		root, err := s.agent.root(create)
		if err != nil {
			return "", err
		}
		dir = s.dirUnder(root)
	}
	if !create {
		return dir, nil
	}
	s.making.Lock()
	defer s.making.Unlock()
	if s.made {
		// Somebody may have deleted it since.
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
	}
	err := state.Make(dir, s.label)
	s.made = err == nil
	return dir, err
}

// storages returns those of the configuration's components.
func (a *Agent) storages() (all []*storage) {
	for _, s := range a.sources {
		if s.storage.declared {
			all = append(all, s.storage)
		}
	}
	for _, s := range a.sinks {
		all = append(all, s.storage)
	}
	for _, c := range a.channels {
		all = append(all, c.storage)
	}
	return all
}
