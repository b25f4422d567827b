package gobuild

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec"
)

// tree is a module whose packages are copied: flumec, or a plug-in's.
type tree struct {
	path   string
	fsys   fs.FS
	folder string  // where the copies go
	plugin *Plugin // nil for flumec
	used   bool
	// libraries are its imports from modules that the go command must download.
	libraries []string
}

// closure copies the packages that some files import, with all that those import.
type closure struct {
	trees  []*tree // flumec first
	copies map[string][]byte
	seen   map[string]bool
}

func newClosure(plugins []*Plugin, runtimeFolder, pluginFolder string) *closure {
	c := &closure{copies: map[string][]byte{}, seen: map[string]bool{}}
	c.trees = []*tree{{path: flumecModule, fsys: flumec.Source, folder: runtimeFolder}}
	for _, p := range plugins {
		if !slices.ContainsFunc(c.trees, func(t *tree) bool { return t.path == p.modulePath() }) {
			folder := path.Join(pluginFolder, strings.ReplaceAll(p.modulePath(), "/", "_"))
			c.trees = append(c.trees, &tree{path: p.modulePath(), fsys: os.DirFS(p.root), folder: folder, plugin: p})
		}
	}
	return c
}

// find returns the tree that has a package, or nil, and the folder within it.
func (c *closure) find(importPath string) (found *tree, dir string) {
	for _, t := range c.trees {
		if rest, ok := strings.CutPrefix(importPath+"/", t.path+"/"); ok && (found == nil || len(t.path) > len(found.path)) {
			found, dir = t, path.Clean("./"+rest)
		}
	}
	return found, dir
}

// addFiles follows the imports of generated files.
func (c *closure) addFiles(files map[string][]byte) (err error) {
	for name, source := range files {
		if path.Ext(name) == ".go" {
			err = errors.Join(err, c.addImports(c.trees[0], name, source))
		}
	}
	return err
}

func (c *closure) addImports(from *tree, name string, source []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return err
	}
	for _, imported := range file.Imports {
		importPath, _ := strconv.Unquote(imported.Path.Value) // It has been parsed as a literal.
		host, _, _ := strings.Cut(importPath, "/")
		if t, _ := c.find(importPath); t != nil {
			if err := c.addPackage(importPath); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: there is no package %s", name, importPath)
			} else if err != nil {
				return err
			}
		} else if strings.Contains(host, ".") {
			from.libraries = append(from.libraries, importPath)
		}
	}
	return nil
}

// addPackage takes the files of every system, so that the result cross-compiles.
func (c *closure) addPackage(importPath string) error {
	if c.seen[importPath] {
		return nil
	}
	t, dir := c.find(importPath)
	c.seen[importPath], t.used = true, true
	entries, err := fs.ReadDir(t.fsys, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if ext := path.Ext(name); entry.IsDir() || ext != ".go" && ext != ".s" && ext != ".h" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		source, err := c.copy(t, name)
		if shown := name; err == nil && path.Ext(name) == ".go" {
			if t.plugin != nil {
				shown = path.Join(t.plugin.root, name)
			}
			err = errors.Join(c.addImports(t, shown, source), c.addEmbedded(t, dir, source))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *closure) copy(t *tree, name string) ([]byte, error) {
	data, err := fs.ReadFile(t.fsys, name)
	c.copies[path.Join(t.folder, name)] = data
	return data, err
}

// addEmbedded copies what the go:embed lines of a file name.
func (c *closure) addEmbedded(t *tree, dir string, source []byte) (err error) {
	for line := range bytes.Lines(source) {
		patterns, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("//go:embed "))
		if !ok {
			continue
		}
		for pattern := range strings.FieldsSeq(string(patterns)) {
			// The go command reports a pattern that is bad or matches nothing.
			matches, _ := fs.Glob(t.fsys, path.Join(dir, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")))
			for _, match := range matches {
				err = errors.Join(err, fs.WalkDir(t.fsys, match, func(name string, entry fs.DirEntry, err error) error {
					if err == nil && !entry.IsDir() {
						_, err = c.copy(t, name)
					}
					return err
				}))
			}
		}
	}
	return err
}
