package taildir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

const wildcards = "*?["

// group is a Group, ready for use.
type group struct {
	Group
	root    string   // the absolute folder, up to the first wildcard
	below   []string // the patterns for the levels after that
	headers []event.Header
	missing bool // The log says that it has no folder.
	// reported is set once the log has said that it matches no file.
	reported bool
}

func (g *group) warnUnmatched(env *component.Env) {
	env.Log.Warn("a group matches no file yet; its pattern is a regular expression for the whole name",
		"group", g.Name, "folder", g.Files.Dir, "pattern", g.Files.Text)
}

func newGroup(c Group, expand bool) (*group, error) {
	g := &group{Group: c}
	for _, h := range c.Headers {
		g.headers = slices.Clip(event.Set(g.headers, h.Name, []byte(h.Value)))
	}
	dir := folder.Tidy(c.Files.Dir)
	if i := strings.IndexAny(dir, wildcards); i >= 0 && expand {
		root, _ := filepath.Split(dir[:i])
		dir, g.below = root, strings.Split(dir[len(root):], string(filepath.Separator))
	} else if i >= 0 && !isDir(dir) {
		return nil, fmt.Errorf("there is no folder called %s; to use wildcards in it, set wildcardDirectories = true", dir)
	}
	for _, pattern := range g.below {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
	}
	var err error
	g.root, err = folder.Abs(dir)
	return g, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// expand calls found for each folder under dir that the patterns match, and
// passed for each in which a new one could appear.
func expand(dir string, patterns []string, found, passed func(dir string), failed func(error)) {
	if len(patterns) == 0 {
		found(dir)
		return
	}
	passed(dir)
	pattern, rest := patterns[0], patterns[1:]
	if !strings.ContainsAny(pattern, wildcards) {
		if path := folder.Join(dir, pattern); isDir(path) {
			expand(path, rest, found, passed, failed)
		}
		return
	}
	if pattern == "**" {
		expand(dir, rest, found, passed, failed)
		rest = patterns
	}
	var next []string
	err := folder.Each(dir, func(entry fs.DirEntry) {
		// ** does not follow links, which could lead round in a circle.
		link := entry.Type()&fs.ModeSymlink != 0 && pattern != "**"
		if !entry.IsDir() && !link {
			return
		}
		path := folder.Join(dir, entry.Name())
		if matched, _ := filepath.Match(pattern, entry.Name()); matched && (!link || isDir(path)) {
			next = append(next, path)
		}
	})
	if err != nil {
		failed(err)
	}
	for _, path := range next {
		expand(path, rest, found, passed, failed)
	}
}
