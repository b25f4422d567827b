package fileroll

import (
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
)

// Recogniser is a PathManager that knows its own names. A source of the same agent
// does not read files with those, which would send their events round for ever.
type Recogniser interface {
	// Recognises reports whether Next may return a name, in this run or another.
	Recognises(name string) bool
}

// OwnsFile implements component.FileOwner.
func (r *roller) OwnsFile(path string, _ component.Properties) bool {
	names, ok := r.config.PathManager.(Recogniser)
	if !ok {
		return false
	}
	// A prefix may lead into a folder.
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		name := filepath.ToSlash(path[len(dir)+1:])
		if names.Recognises(name) && component.SameFolder(dir, r.config.Directory) {
			return true
		}
	}
	return false
}

// AreAroundNumbers reports whether a name has the affixes around a time in at
// least 13 digits, a hyphen and a count.
func (a Affixes) AreAroundNumbers(name string) bool {
	const minTimeDigits = 13
	name, ok := strings.CutPrefix(name, a.Prefix)
	if ok && a.Extension != "" {
		name, ok = strings.CutSuffix(name, "."+a.Extension)
	}
	stamp, count, _ := strings.Cut(name, "-")
	return ok && len(stamp) >= minTimeDigits && count != "" && strings.Trim(stamp+count, "0123456789") == ""
}
