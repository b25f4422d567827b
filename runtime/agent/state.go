package agent

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/aside"
	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/internal/lock"
)

// stateRoot is the agent's own folder. It is made only when something needs it,
// so that an agent runs with a read-only root and no home.
type stateRoot struct {
	mu   sync.Mutex
	dir  string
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

// rootName returns the path of the agent's folder, as the first or nth of the
// identical agents that run on this host.
func (a *Agent) rootName(n int) (string, error) {
	base := a.options.StateDir
	if base == "" {
		home, err := a.options.Properties.Home()
		if err != nil {
			return "", fmt.Errorf("no folder for the agent's state: %w; pass --state-dir", err)
		}
		base = filepath.Join(home, ".flumec")
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%s\x00%s", a.info.Identity, strings.Join(a.identity, "\x00"))
	name := fmt.Sprintf("%s-%016x", url.QueryEscape(a.info.Name), hash.Sum64())
	if n > 1 {
		name = fmt.Sprintf("%s-%d", name, n)
	}
	return filepath.Join(base, name), nil
}

// root returns the first of the agent's folders that no other process holds.
// Unless told to create it, it fails with fs.ErrNotExist if that is not there.
func (a *Agent) root(create bool) (string, error) {
	r := &a.state
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := 1; r.dir == ""; n++ {
		dir, err := a.rootName(n)
		if err != nil {
			return "", err
		}
		if create {
			err = disk.MkdirAll(disk.OS{}, dir)
		} else {
			_, err = os.Stat(dir)
		}
		if err != nil {
			return "", err
		}
		switch r.lock, err = lock.File(filepath.Join(dir, "lock")); {
		case err == nil:
			r.dir = dir
		case !errors.Is(err, lock.ErrHeld):
			return "", err
		}
	}
	return r.dir, nil
}

// keeper finds the state of a source or a sink.
type keeper struct {
	agent *Agent
	env   *component.Env
	// beside is the channel whose folder and cipher the state uses, if it has them.
	beside *Channel

	mu       sync.Mutex
	store    *aside.Store
	setAside *atomic.Int64
}

func (a *Agent) newKeeper(env *component.Env) *keeper {
	return &keeper{agent: a, env: env, setAside: env.Counter("EventSetAsideCount")}
}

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
	if _, present := k.house(); dir != "" && (k.beside == nil || present == nil && cipher != nil) {
		k.beside = c
	}
}

func (k *keeper) under(root string) string {
	return filepath.Join(root, "flumec-"+string(k.env.Kind)+"s", url.QueryEscape(k.env.Name))
}

// dir returns the component's folder. Unless told to create it, it may fail
// with fs.ErrNotExist.
func (k *keeper) dir(create bool) (dir string, err error) {
	root, _ := k.house()
	if root == "" {
		if root, err = k.agent.root(create); err != nil {
			if !create {
				err = errors.Join(err, fs.ErrNotExist)
			}
			return "", err
		}
	}
	if dir = k.under(root); create {
		err = disk.MkdirAll(disk.OS{}, dir)
	}
	return dir, err
}

// dirs returns the component's folders that exist, with those of identical
// agents. It takes no lock, and is for commands.
func (k *keeper) dirs() (found []string) {
	if root, _ := k.house(); root != "" {
		return []string{k.under(root)}
	}
	for n := 1; ; n++ {
		root, err := k.agent.rootName(n)
		if err == nil {
			_, err = os.Stat(root)
		}
		if err != nil {
			return found
		}
		found = append(found, k.under(root))
	}
}

func (a *Agent) keepers() (all []*keeper) {
	for _, s := range a.sources {
		all = append(all, s.keeper)
	}
	for _, s := range a.sinks {
		all = append(all, s.keeper)
	}
	for _, c := range a.channels {
		all = append(all, &keeper{agent: a, env: c.env}) // It may be a component.Rejecter.
	}
	return all
}
