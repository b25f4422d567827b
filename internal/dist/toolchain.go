package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
)

// Where flumec looks for them; see bundle in compiler/internal/gobuild.
const (
	goDir    = "toolchain/go/"
	proxyDir = "toolchain/modules/"
)

// module is what go mod download -json says of one.
type module struct {
	Path, Version string
	Dir           string
}

func download(names ...string) (modules []module, err error) {
	output, err := runGo(nil, append([]string{"mod", "download", "-json"}, names...)...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(output)); decoder.More(); {
		var m module
		if err := decoder.Decode(&m); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

// downloadLibraries returns every module that flumec or an agent can link.
func downloadLibraries() ([]module, error) {
	text, err := os.ReadFile("go.mod")
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, need := range mod.Require {
		testOnly := slices.ContainsFunc(need.Syntax.Suffix, func(c modfile.Comment) bool { return c.Token == "// test only" })
		if !testOnly {
			names = append(names, need.Mod.String())
		}
	}
	return download(names...)
}

// addProxy adds the libraries as a module proxy has them, so that Go checks each against go.sum.
func addProxy(files contents, libraries []module) error {
	cache, err := runGo(nil, "env", "GOMODCACHE")
	if err != nil {
		return err
	}
	add := func(modulePath, version, extension string) error {
		escapedPath, err := gomodule.EscapePath(modulePath)
		if err != nil {
			return err
		}
		escapedVersion, err := gomodule.EscapeVersion(version)
		name := escapedPath + "/@v/" + escapedVersion + extension
		files[proxyDir+name] = entry{source: filepath.Join(cache, "cache", "download", name)}
		return err
	}
	for _, library := range libraries {
		for _, extension := range []string{".info", ".zip"} {
			if err := add(library.Path, library.Version, extension); err != nil {
				return err
			}
		}
	}

	// To choose versions, Go also reads the go.mod of modules that it takes no code from.
	// go.sum has a line for each, and go mod graph has them all downloaded.
	if _, err := runGo(nil, "mod", "graph"); err != nil {
		return err
	}
	sums, err := os.ReadFile("go.sum")
	if err != nil {
		return err
	}
	for _, match := range modSum.FindAllStringSubmatch(string(sums), -1) {
		if err := add(match[1], match[2], ".mod"); err != nil {
			return err
		}
	}
	// go.sum may have lines that nothing needs any more.
	maps.DeleteFunc(files, func(name string, e entry) bool {
		if !strings.HasPrefix(name, proxyDir) || path.Ext(name) != ".mod" {
			return false
		}
		_, err := os.Stat(e.source)
		return errors.Is(err, fs.ErrNotExist)
	})
	return nil
}

var modSum = regexp.MustCompile(`(?m)^(\S+) (\S+)/go\.mod `)

// addGo adds the official build, for the target, of the Go that runs this.
func addGo(files contents, r release) error {
	version, err := runGo(nil, "env", "GOVERSION")
	if err != nil {
		return err
	}
	downloaded, err := download(fmt.Sprintf("golang.org/toolchain@v0.0.1-%s.%s-%s", strings.Fields(version)[0], r.OS, r.Arch))
	if err != nil {
		return err
	}
	root := downloaded[0].Dir
	return fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "src/cmd" || e.Name() == "testdata": // The tools are there as programs.
			return fs.SkipDir
		case e.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		// A module can hold neither another's go.mod nor the modes of files.
		file := entry{source: filepath.Join(root, name), executable: strings.HasPrefix(name, "bin/") || strings.HasPrefix(name, "pkg/tool/")}
		if e.Name() == "_go.mod" {
			name = path.Join(path.Dir(name), "go.mod")
		}
		files[goDir+name] = file
		return nil
	})
}
