package localfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// MkdirAll is os.MkdirAll, and calls changed for each folder that gets a new entry.
func MkdirAll(path string, changed func(folder string) error) error {
	var parents []string
	for folder := path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		_, err := os.Stat(folder)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parents = append(parents, filepath.Dir(folder))
	}
	// Even a call that fails may have made some, which the next one would not notice.
	err := os.MkdirAll(path, 0o777)
	for _, parent := range parents {
		err = errors.Join(err, changed(parent))
	}
	return err
}

// maxHeldOpen bounds the descriptors of one set of folders. Further ones are found by path.
const maxHeldOpen = 4

// Folders is a set of folders whose new entries have not been synced. It is safe
// for concurrent use, and its zero value is empty.
type Folders struct {
	// syncing makes a Sync wait for the folders that an earlier one has taken.
	syncing sync.Mutex

	mu sync.Mutex
	// changed has the folder itself where it is held open. Its path may not lead to it
	// by the time of the sync, and no descriptor may be free then.
	changed map[string]*os.File
}

// Add records that a folder has changed. It never waits for Sync.
func (f *Folders) Add(folder string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = map[string]*os.File{}
	}
	if _, listed := f.changed[folder]; listed {
		return
	}
	var held *os.File
	if len(f.changed) < maxHeldOpen && runtime.GOOS != "windows" {
		held, _ = os.Open(folder) // Sync tries again by the path.
	}
	f.changed[folder] = held
}

// Sync syncs each folder that was added before the call, if that can be done.
func (f *Folders) Sync() error {
	f.syncing.Lock()
	defer f.syncing.Unlock()

	f.mu.Lock()
	changed := f.changed
	f.changed = nil
	f.mu.Unlock()

	var failure error
	for folder, held := range changed {
		if err := syncChanged(folder, held); err != nil {
			f.Add(folder) // Other callers depend on it too.
			failure = err
		}
	}
	return failure
}

func syncChanged(path string, held *os.File) error {
	if held == nil {
		return SyncFolderIfAble(path)
	}
	defer held.Close() //nolint:errcheck // It was only synced.
	if err := SyncIfAble(held); err != nil {
		return err
	}
	// Another folder may have taken the path since, and got the later entries.
	before, beforeErr := held.Stat()
	now, nowErr := os.Stat(path)
	if beforeErr == nil && nowErr == nil && !os.SameFile(before, now) {
		return SyncFolderIfAble(path)
	}
	return nil
}
