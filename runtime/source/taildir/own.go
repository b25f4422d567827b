package taildir

import (
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source"
)

// OwnsFile implements component.FileOwner for the position file and those beside it.
func (t *tailer) OwnsFile(path string, properties component.Properties) bool {
	positionFile, err := t.positionFile(properties)
	if err != nil {
		return false
	}
	suffix, ok := strings.CutPrefix(filepath.Base(path), filepath.Base(positionFile))
	suffix = strings.TrimSuffix(suffix, ".tmp")
	return ok && (suffix == "" || suffix == identitySuffix || suffix == lockSuffix) &&
		component.SameFolder(filepath.Dir(path), filepath.Dir(positionFile))
}

// isOwn reports whether the agent itself has written a file, which would be read under an alias.
func (t *tailer) isOwn(path string, as alias) bool {
	guard, ok := t.out.(source.LoopGuard)
	if !ok {
		return false
	}
	owner := guard.OwnerOf(path, t.headersOf(as))
	if owner != "" {
		t.env.Warn("a group matches a file that this agent writes, which is skipped", slog.String("file", path), slog.String("of", owner))
	}
	return owner != ""
}
