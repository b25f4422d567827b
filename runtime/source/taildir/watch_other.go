//go:build !linux

package taildir

import (
	"context"
	"os"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

const (
	watchFolders = iota
	watchFiles
	watchTarget
)

// watcher reports nothing on this system, and leaves all to the rescans.
type watcher struct{}

func newWatcher() (*watcher, error)                { return nil, nil }
func (*watcher) add(string, uint32) error          { return nil }
func (*watcher) follow(string, fileID, bool) error { return nil }
func (*watcher) keep(string, fileID) bool          { return false }
func (*watcher) sweep()                            {}
func (*watcher) close()                            {}

func (*watcher) wait(ctx context.Context, until time.Time, _ bool) notices {
	component.Sleep(ctx, time.Until(until))
	return notices{}
}

func generation(*os.File) uint32 { return 0 }
