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

// keeper finds the state of a source, a channel or a sink.
type keeper struct {
	agent *Agent
	env   *component.Env
	// beside is the channel whose folder and cipher the state uses, if it has them.
	beside *Channel
	// listed is set if the component is one of the configuration's, and not a replay.
	listed bool

	typeName string
	place    string // see At
	label    state.Label

	making sync.Mutex
	made   bool // The folder exists, and has the label.

	rejects rejects
}

func (a *Agent) newKeeper(env *component.Env) *keeper { return &keeper{agent: a, env: env} }

// house returns the channel's folder if the state lies there, and its cipher.
func (k *keeper) house() (dir string, cipher channel.Cipher) {
	if k.beside != nil {
		dir, cipher = k.beside.house()
	}
	if k.agent.options.StateDir != "" {
		dir = ""
	}
	return dir, cipher
}

func (c *Channel) house() (dir string, cipher channel.Cipher) {
	if c.housed != nil {
		return c.housed.House()
	}
	return "", nil
}

// consider makes c the channel that the state lies beside, if it is the first
// with a folder, or the first with a cipher.
func (k *keeper) consider(c *Channel) {
	dir, cipher := c.house()
	_, present := k.house()
	if dir != "" && (k.beside == nil || present == nil && cipher != nil) {
		k.beside = c
	}
}

// under returns the component's folder, given the agent's own. It is empty if the
// component needs that, and the agent has none.
func (k *keeper) under(agentRoot string) string {
	root, _ := k.house()
	if root == "" {
		root = agentRoot
	}
	if root == "" {
		return ""
	}
	return state.Path(root, k.env.Kind, k.env.Name)
}

// dir returns the component's folder. Unless told to create it, it may not be there,
// or dir may fail with fs.ErrNotExist.
func (k *keeper) dir(create bool) (string, error) {
	if !k.listed {
		return "", errors.ErrUnsupported
	}
	dir := k.under("")
	if dir == "" {
		root, err := k.agent.root(create)
		if err != nil {
			return "", err
		}
		dir = k.under(root)
	}
	if !create {
		return dir, nil
	}
	k.making.Lock()
	defer k.making.Unlock()
	if k.made {
		// Somebody may have deleted it since.
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
	}
	err := state.Make(dir, k.label)
	k.made = err == nil
	return dir, err
}

// keepers returns those of the configuration's components.
func (a *Agent) keepers() (all []*keeper) {
	for _, s := range a.sources {
		if s.keeper.listed {
			all = append(all, s.keeper)
		}
	}
	for _, s := range a.sinks {
		all = append(all, s.keeper)
	}
	for _, c := range a.channels {
		all = append(all, c.keeper)
	}
	return all
}
