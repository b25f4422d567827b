package spooldir

import (
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source"
)

// OwnsFile implements component.FileOwner for what the source keeps in trackerDir.
func (s *spooler) OwnsFile(path string, _ component.Properties) bool {
	dir, name := filepath.Split(path)
	dir = filepath.Clean(dir)
	if filepath.Base(dir) == asideName {
		dir = filepath.Dir(dir)
	} else if name = strings.TrimSuffix(name, ".tmp"); name != trackerName && name != lockName && name != watchedName {
		return false
	}
	return component.SameFolder(dir, s.config.trackerFolder())
}

// isOwn reports whether the agent itself has written a file.
func (s *spooler) isOwn(f spooled) bool {
	guard, ok := s.out.(source.LoopGuard)
	if !ok {
		return false
	}
	owner := guard.OwnerOf(f.path, s.headers(f))
	if owner != "" {
		s.env.Warn("the folder has a file that this agent writes, which is skipped", slog.String("file", f.path), slog.String("of", owner))
	}
	return owner != ""
}
