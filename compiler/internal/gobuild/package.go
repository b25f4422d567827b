package gobuild

import (
	"bytes"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

// Where a generated package keeps its copies.
const (
	copiesDir = "internal/flumec"
	// copiesNote shows that flumec wrote that folder.
	copiesNote = copiesDir + "/README"
)

// NewPackage returns a package for dir, with its own copies of what the generated
// files import, so that the module around it needs no replace. It also returns
// the MODULE@VERSION of each library that this module must still add. Outside
// any module, the package gets one of its own.
func NewPackage(name, dir, marker string, generated map[string][]byte, plugins []*Plugin) (m *Module, missing []string, err error) {
	c := newClosure(plugins, copiesDir, copiesDir+"/"+pluginDir)
	if err := c.addFiles(generated); err != nil {
		return nil, nil, err
	}
	m = &Module{Files: c.copies, marker: marker, owned: map[string]string{copiesDir: copiesNote, "flumec_patterns.go": "flumec_patterns.go"}}
	m.add(generated)

	own, err := ownMod()
	if err != nil {
		return nil, nil, err
	}
	root, importPath, host, err := findModule(dir)
	switch {
	case err != nil:
		return nil, nil, err
	case host == nil:
		importPath, host = name, new(modfile.File)
		m.Files["go.mod"] = fmt.Appendf(nil, "module %s\n\ngo %s\n", name, own.Go.Version)
	case host.Go == nil || version.Compare(version.Lang("go"+host.Go.Version), minGo) < 0:
		return nil, nil, fmt.Errorf("%s asks for a Go older than the agent's code needs; run go get go@%s there", filepath.Join(root, "go.mod"), own.Go.Version)
	}

	for file, source := range m.Files {
		if path.Ext(file) != ".go" {
			continue
		}
		if m.Files[file], err = c.relocate(source, importPath); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	m.Files[copiesNote] = fmt.Appendf(nil, "// %s\n\nThese are the parts of flumec's runtime that the agent in ../.. uses.\n", marker)

	has, lacks := requirements{}, map[string]bool{}
	has.add(host)
	for _, t := range c.trees {
		_, needs, _, err := c.libraries(t)
		if err != nil {
			return nil, nil, err
		}
		for module, version := range needs {
			imported := slices.ContainsFunc(t.libraries, func(library string) bool { return strings.HasPrefix(library+"/", module+"/") })
			if imported && has[module] == "" {
				lacks[module+"@"+version] = true
			}
		}
	}
	return m, slices.Sorted(maps.Keys(lacks)), nil
}

// relocate makes a file import the copies, which lie under an import path.
func (c *closure) relocate(source []byte, under string) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, imported := range file.Imports {
		importPath, _ := strconv.Unquote(imported.Path.Value) // It has been parsed as a literal.
		if t, dir := c.find(importPath); t != nil {
			imported.Path.Value = strconv.Quote(path.Join(under, t.folder, dir))
		}
	}
	var text bytes.Buffer
	err = format.Node(&text, fset, file)
	return text.Bytes(), err
}
