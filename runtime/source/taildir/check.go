package taildir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flumec/flumec/runtime/component"
)

// Check implements component.Checker. It leaves the position file alone.
func (t *tailer) Check(_ context.Context, env *component.Env) error {
	t.env = env
	var errs []error
	for _, c := range t.config.Groups {
		if err := checkGroup(c, t.config.WildcardDirectories); err != nil {
			errs = append(errs, fmt.Errorf("filegroups.%s: %w", c.Name, err))
		}
	}
	path, err := t.positionFile()
	if err == nil {
		err = component.CheckWritable(filepath.Dir(path))
	}
	if err != nil {
		errs = append(errs, fmt.Errorf("positionFile: %w", err))
	}
	return errors.Join(errs...)
}

// checkGroup lists the group's folder, and opens the files that match there.
func checkGroup(c Group, expand bool) error {
	g, err := newGroup(c, expand)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(g.root)
	for _, entry := range entries {
		if matches, _ := c.Files.Name.Match([]byte(entry.Name())); !matches || len(g.below) > 0 || !entry.Type().IsRegular() {
			continue
		}
		f, err := os.Open(filepath.Join(g.root, entry.Name()))
		if err != nil {
			return err
		}
		_ = f.Close() // It was only opened.
	}
	return err
}
