package taildir

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// places returns the paths beside which the rotations of a file are.
func (a alias) places() []string {
	if a.target == "" {
		return []string{a.path}
	}
	return []string{a.target, a.path}
}

// isNamedLike reports whether a path could be a rotation of the file, as
// app.log.1 and app-1.log could of app.log.
func (a alias) isNamedLike(path string) bool { return hasAnyPrefix(path, a.stems()) }

// stems returns the file's places, each up to the first dot of its name.
func (a alias) stems() (stems []string) {
	for _, place := range a.places() {
		dir, name := folder.Split(place)
		stem, _, _ := strings.Cut(name, ".")
		stems = append(stems, folder.Join(dir, stem))
	}
	return stems
}

func hasAnyPrefix(path string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// isOfTheSameLog reports whether a path is a rotation of the file, or of the log
// of which the file is one.
func (a alias) isOfTheSameLog(path string) bool {
	logs := slices.Concat(a.places(), logsOf(a.path))
	return slices.ContainsFunc(logsOf(path), func(log string) bool { return slices.Contains(logs, log) })
}

// withoutCompression returns a path without the extension that a compressor added.
func withoutCompression(path string) string {
	switch extension := filepath.Ext(path); extension {
	case ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".Z":
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// logsOf returns the logs of which a path can hardly be anything but a rotation:
// app.log for app.log.1, app.log-20240305, app.log.gz and app-2.log.gz. Unless it
// is compressed, app-2.log may well be another program's.
func logsOf(path string) (logs []string) {
	const minDate = len("-240305")
	plain := withoutCompression(path)
	for _, i := range numberStarts(plain) {
		if plain[i] == '.' || len(plain)-i >= minDate {
			logs = append(logs, plain[:i])
		}
	}
	if plain == path {
		return logs
	}
	extension := filepath.Ext(plain)
	base := strings.TrimSuffix(plain, extension)
	for _, i := range numberStarts(base) {
		logs = append(logs, base[:i]+extension)
	}
	return append(logs, plain)
}

// numberStarts returns the index of each separator after which a name has only a
// number or a date.
func numberStarts(name string) (starts []int) {
	const separators = ".-_"
	for i := len(strings.TrimRight(name, separators+"0123456789")); i < len(name)-1; i++ {
		if strings.IndexByte(separators, name[i]) >= 0 {
			starts = append(starts, i)
		}
	}
	return starts
}
