package agent

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// OwnerOf implements source.LoopGuard.
func (o output) OwnerOf(path string, headers []event.Header) string {
	path, err := realPath(path)
	if err != nil {
		return "" // Nobody can read it either.
	}
	a := o.agent
	if a.keepsStateIn(path) {
		return "the agent's state"
	}
	for _, s := range a.sources {
		if owner, ok := s.impl.(component.FileOwner); ok && owner.OwnsFile(path, a.options.Properties) {
			return "source " + s.env.Name
		}
	}
	for _, s := range a.sinks {
		if owner, ok := s.impl.(component.FileOwner); ok && owner.OwnsFile(path, a.options.Properties) && o.reaches(s.channel, headers) {
			return "sink " + s.env.Name
		}
	}
	return ""
}

// realPath returns an absolute path with no links. The last name need not exist, since
// a temporary file may have been renamed by now, and a source could still follow it.
func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		dir, name := filepath.Split(path)
		dir, err = filepath.EvalSymlinks(dir + ".")
		resolved = filepath.Join(dir, name)
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(resolved)
}

// reaches reports whether an event with these headers may be put in a channel.
func (s *Source) reaches(c *Channel, headers []event.Header) bool {
	if !s.feeds(c) {
		return false
	}
	// A Java class must not be shown an event that nobody sent.
	if len(s.targets) == 1 || len(s.stages.all) > 0 {
		return true
	}
	s.mu.Lock()
	outcome := s.tryRoute(event.Event{Headers: slices.Clone(headers)}, s.always)
	s.mu.Unlock()
	chosen := slices.Concat(outcome.Required, outcome.Optional)
	// If the headers alone lead nowhere, the body decides.
	return len(chosen) == 0 || slices.Contains(chosen, c.env.Name)
}

// keepsStateIn reports whether a file is a channel's, or in a folder of the agent's state.
// Only names that the agent gives count, since logs may lie in the same folders.
func (a *Agent) keepsStateIn(path string) bool {
	dir, name := filepath.Split(path)
	if strings.HasPrefix(name, "flumec.") || strings.HasPrefix(name, "flumec-") {
		if _, err := os.Stat(filepath.Join(dir, channel.LockName)); err == nil {
			return true
		}
	}
	for _, s := range a.storages() {
		if _, inside := relativeTo(s.dirUnder(""), path); inside {
			return true
		}
	}
	base, err := a.base()
	if err != nil {
		return false
	}
	rest, inside := relativeTo(base.Dir, path)
	first, _, _ := strings.Cut(rest, string(filepath.Separator))
	return inside && base.Owns(first)
}

// relativeTo returns the rest of a real path, if it lies under a folder.
func relativeTo(dir, path string) (rest string, inside bool) {
	if dir == "" {
		return "", false
	}
	dir, err := realPath(dir)
	if err != nil {
		return "", false
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}
