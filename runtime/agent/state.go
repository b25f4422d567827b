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

	"github.com/flumec/flumec/runtime/channel"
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
	fmt.Fprintf(hash, "%s\x00%s", a.info.Identity, strings.Join(a.values.Identity(), "\x00"))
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

// house returns the folder of the sink's channel if the sink's state lies
// there, and the cipher for that state.
func (s *Sink) house() (dir string, cipher channel.Cipher) {
	if housed, ok := s.channel.queue.(channel.Housed); ok {
		dir, cipher = housed.House()
	}
	if s.agent.options.StateDir != "" {
		dir = ""
	}
	return dir, cipher
}

func (s *Sink) stateIn(root string) string {
	return filepath.Join(root, "flumec-sinks", url.QueryEscape(s.env.Name))
}

// stateDir returns the sink's folder. Unless told to create it, it may fail with
// fs.ErrNotExist.
func (s *Sink) stateDir(create bool) (dir string, err error) {
	root, _ := s.house()
	if root == "" {
		if root, err = s.agent.root(create); err != nil {
			if !create {
				err = errors.Join(err, fs.ErrNotExist)
			}
			return "", err
		}
	}
	if dir = s.stateIn(root); create {
		err = disk.MkdirAll(disk.OS{}, dir)
	}
	return dir, err
}
