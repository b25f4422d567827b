package origin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/flumec/flumec/compiler"
)

// Backup is a copy of an agent's configurations, for a start at which their
// server is down. The first has the name that Flume gives its own copy.
type Backup struct {
	Dir, Agent string
}

func (b Backup) path(i int) string {
	if i == 0 {
		return filepath.Join(b.Dir, "."+url.PathEscape(b.Agent)+".properties")
	}
	return fmt.Sprintf("%s.%d", b.path(0), i+1)
}

// Save replaces the copy. Only its user can read it.
func (b Backup) Save(files []compiler.File) error {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return err
	}
	for i, file := range files {
		f, err := os.CreateTemp(b.Dir, ".flumec-")
		if err != nil {
			return err
		}
		_, err = f.Write(file.Data)
		if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
			err = os.Rename(f.Name(), b.path(i))
		}
		if err != nil {
			return errors.Join(err, os.Remove(f.Name()))
		}
	}
	return nil
}

// Read returns the copy of a set.
func (b Backup) Read(ctx context.Context, of Set) ([]compiler.File, error) {
	paths := make([]string, len(of.Origins))
	for i := range paths {
		paths[i] = b.path(i)
	}
	return Files(paths, 0).Read(ctx)
}
