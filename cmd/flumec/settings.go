package main

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/compiler"
)

func isSettingsFile(path string) bool { return filepath.Base(path) == compiler.SettingsName }

// withoutSettingsFile drops the settings file, which a pattern such as *.conf brings in.
func withoutSettingsFile(files []compiler.File) ([]compiler.File, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f compiler.File) bool { return isSettingsFile(f.Name) })
	if len(files) == 0 {
		return nil, usagef("%s holds flumec's flags, and is no properties file; for the agents that it lists, use --all", compiler.SettingsName)
	}
	return files, nil
}

// readSettings reads the settings file in dir, which may have none. The paths of its
// plug-ins and jars come back as seen from the current folder.
func readSettings(dir string) (compiler.Settings, error) {
	path := filepath.Join(dir, compiler.SettingsName)
	data, err := origin.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return compiler.Settings{}, err
	}
	settings, err := compiler.ParseSettings(compiler.File{Name: path, Data: data})
	settings.Plugins = pluginsFrom(dir, settings.Plugins)
	settings.Jars = pathsFrom(dir, settings.Jars)
	return settings, err
}

// inherit adds to settings those of a file further away. The nearer map of a class wins.
func inherit(near, far compiler.Settings) compiler.Settings {
	types := map[string]string{}
	maps.Copy(types, far.Types)
	maps.Copy(types, near.Types)
	return compiler.Settings{
		Types:   types,
		Plugins: union(near.Plugins, far.Plugins),
		Jars:    union(near.Jars, far.Jars),
		NoWarn:  union(near.NoWarn, far.NoWarn),
	}
}

func union(first, second []string) []string {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func pathsFrom(dir string, paths []string) (joined []string) {
	for _, path := range paths {
		joined = append(joined, pathFrom(dir, path))
	}
	return joined
}

// pluginsFrom is pathsFrom for plug-ins, of which a MODULE@VERSION is no path.
func pluginsFrom(dir string, sources []string) (joined []string) {
	for _, source := range sources {
		if !strings.Contains(source, "@") {
			source = pathFrom(dir, source)
		}
		joined = append(joined, source)
	}
	return joined
}
