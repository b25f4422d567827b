// Package local is the file system of file: paths.
package local

import (
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// Config describes this host's own files, which need no cluster and none of
// Hadoop's configuration. Behind a durable channel they are synced before each commit.
//
//flumec:component filesystem file
type Config struct{}

type local struct{}

// New returns the local file system.
func New(Config) hdfs.FileSystem { return local{} }

func (local) Open(env sink.Env, root filesystem.URL, _ time.Duration) (filesystem.FS, error) {
	if root.Authority != "" {
		return nil, fmt.Errorf("hdfs.path names the server %q, and a file: path has none: write file:///", root.Authority)
	}
	return filesystem.NewLocal(env.Durable), nil
}
