// Package gobuild makes generated files into a Go module, and builds it.
package gobuild

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/flumec/flumec"
)

const (
	// flumecModule is not published. A generated module has its own copy of the
	// packages that it uses, in the folder runtimeDir.
	flumecModule = "github.com/flumec/flumec"
	runtimeDir   = "flumec"
)

// Module is the files of a self-contained Go module, by slash-separated path.
type Module struct {
	Files  map[string][]byte
	marker string
}

// NewModule returns a module of the generated files, and of the runtime
// packages that they import. Its go.mod begins with a comment of marker.
func NewModule(name, marker string, generated map[string][]byte) (*Module, error) {
	m := &Module{Files: maps.Clone(generated), marker: marker}
	c := closure{module: m, seen: map[string]bool{}}
	for name, source := range generated {
		if err := c.addImports(name, source); err != nil {
			return nil, err
		}
	}

	text, err := flumec.Source.ReadFile("go.mod")
	if err != nil {
		return nil, err
	}
	own, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	// An agent of the standard library alone requires nothing, so it builds offline.
	var requirements strings.Builder
	if c.thirdParty {
		requirements.WriteString("\nrequire (\n")
		for _, r := range own.Require {
			fmt.Fprintf(&requirements, "\t%s %s // indirect\n", r.Mod.Path, r.Mod.Version)
		}
		requirements.WriteString(")\n")
		if m.Files["go.sum"], err = flumec.Source.ReadFile("go.sum"); err != nil {
			return nil, err
		}
	}
	m.Files["go.mod"] = fmt.Appendf(nil, "// %s\n\nmodule %s\n\ngo %s\n\nrequire %s v%s\n\nreplace %[4]s => ./%[6]s\n%s",
		marker, name, own.Go.Version, flumecModule, flumec.Version, runtimeDir, &requirements)
	m.Files[runtimeDir+"/go.mod"] = fmt.Appendf(nil, "// %s\n\nmodule %s\n\ngo %s\n%s", marker, flumecModule, own.Go.Version, &requirements)
	return m, nil
}

// closure copies runtime packages into a module, with all that they import.
type closure struct {
	module     *Module
	seen       map[string]bool
	thirdParty bool
}

func (c *closure) addImports(name string, source []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return err
	}
	for _, imported := range file.Imports {
		importPath, _ := strconv.Unquote(imported.Path.Value) // It has been parsed as a literal.
		host, _, _ := strings.Cut(importPath, "/")
		if dir, ours := strings.CutPrefix(importPath, flumecModule+"/"); ours {
			err = errors.Join(err, c.addPackage(dir))
		} else if strings.Contains(host, ".") {
			c.thirdParty = true
		}
	}
	return err
}

// addPackage takes the files of every system, so that the module cross-compiles.
func (c *closure) addPackage(dir string) error {
	if c.seen[dir] {
		return nil
	}
	c.seen[dir] = true
	entries, err := flumec.Source.ReadDir(dir)
	for _, entry := range entries {
		if err != nil || entry.IsDir() || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		name := path.Join(dir, entry.Name())
		var source []byte
		if source, err = flumec.Source.ReadFile(name); err == nil && path.Ext(name) == ".go" {
			err = c.addImports(name, source)
		}
		c.module.Files[path.Join(runtimeDir, name)] = source
	}
	return err
}

// Write puts the module in a folder, in place of an earlier one. It refuses to
// replace anything that flumec did not write.
func (m *Module) Write(dir string) error {
	// Each of these, if it is there, must be or hold a file with the marker.
	owned := map[string]string{runtimeDir: runtimeDir + "/go.mod", "go.sum": "go.mod", "patterns.go": "patterns.go"}
	for name := range m.Files {
		if !strings.Contains(name, "/") && owned[name] == "" {
			owned[name] = name
		}
	}
	names := slices.Sorted(maps.Keys(owned))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if text, _ := os.ReadFile(filepath.Join(dir, owned[name])); !bytes.HasPrefix(text, []byte("// "+m.marker)) {
			return fmt.Errorf("%s is in the way, and flumec did not write it; choose another folder", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for name, text := range m.Files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, 0o666)); err != nil {
			return err
		}
	}
	return nil
}
