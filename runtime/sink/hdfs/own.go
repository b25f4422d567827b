package hdfs

import (
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// OwnsFile implements component.FileOwner, for a path that may be on the local disk.
func (s *hdfsSink) OwnsFile(path string, _ component.Properties) bool {
	root := filesystem.ParseURL(s.config.Path.Prefix)
	if root.Scheme != "file" && root.Scheme != "" || !s.mayHaveNamed(filepath.Base(path)) {
		return false
	}
	if s.config.Path.IsConstant() {
		return component.SameFolder(filepath.Dir(path), root.Path)
	}
	// Escapes may add to the last name of the fixed part, and more levels after it.
	fixed, begun := filepath.Split(root.Path)
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if strings.HasPrefix(filepath.Base(dir), begun) && component.SameFolder(filepath.Dir(dir), fixed+".") {
			return true
		}
	}
	return false
}

// mayHaveNamed reports whether a name has the sink's prefix, and then a time in milliseconds.
func (s *hdfsSink) mayHaveNamed(name string) bool {
	const timeDigits = 13
	prefix := s.config.FilePrefix.Prefix
	rest, ok := strings.CutPrefix(name, s.config.InUsePrefix+prefix)
	if !ok {
		rest, ok = strings.CutPrefix(name, "."+s.config.InUsePrefix+prefix) // a Spooler's draft
	}
	if !ok {
		rest, ok = strings.CutPrefix(name, prefix)
	}
	for _, part := range strings.Split(rest, ".")[1:] {
		if len(part)-len(strings.TrimLeft(part, "0123456789")) >= timeDigits {
			return ok
		}
	}
	return false
}
