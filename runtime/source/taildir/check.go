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
	var errs []error
	for _, c := range t.config.Groups {
		if err := checkGroup(env, c, t.config.WildcardDirectories); err != nil {
			errs = append(errs, fmt.Errorf("filegroups.%s: %w", c.Name, err))
		}
	}
	path, err := t.positionFile(env.Properties)
	if err == nil {
		err = component.CheckWritable(filepath.Dir(path))
	}
	if err != nil {
		errs = append(errs, fmt.Errorf("positionFile: %w", err))
	}
	return errors.Join(errs...)
}

// checkGroup lists the group's folders, and opens the files that match there. That
// none does is only a warning, since a log may be made later.
func checkGroup(env *component.Env, c Group, wildcards bool) error {
	g, err := newGroup(c, wildcards)
	if err != nil {
		return err
	}
	if _, err := os.ReadDir(g.root); err != nil {
		return err
	}
	var errs []error
	var matches int
	failed := func(err error) { errs = append(errs, err) }
	found := func(dir string) {
		n, err := openMatches(dir, g)
		matches += n
		failed(err)
	}
	expand(g.root, g.below, found, func(string) {}, func(error) {})
	if matches == 0 {
		g.warnUnmatched(env)
	}
	return errors.Join(errs...)
}

// openMatches opens the files of a folder that a group matches, and counts them.
func openMatches(dir string, g *group) (n int, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := g.Files.Name.Match([]byte(entry.Name())); !matches {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		n++
		f, err := os.Open(path)
		if err != nil {
			return n, err
		}
		_ = f.Close() // It was only opened.
	}
	return n, err
}
