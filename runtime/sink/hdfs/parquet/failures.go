package parquet

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// failures knows the files that the destination does not take. No other is begun
// behind them, so that events wait in the channel and the spool cannot fill the disk.
// It is safe for concurrent use.
type failures struct {
	mu     sync.Mutex
	byName map[string]failure
}

type failure struct {
	cause    error
	confined bool // to its folder
}

func (f *failures) note(name string, failed failure) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byName[name] = failed
}

func (f *failures) clear(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byName, name)
}

// inTheWayOf returns why a file may not be begun, or nil.
func (f *failures) inTheWayOf(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for other, failed := range f.byName {
		if folderOf(other) == folderOf(name) || !failed.confined && serverOf(other) == serverOf(name) {
			return failed.cause
		}
	}
	return nil
}

func folderOf(name string) string {
	folder, _ := filepath.Split(name)
	return folder
}

func serverOf(name string) string {
	return filesystem.ParseURL(strings.TrimPrefix(name, scheme)).Authority
}
