package spec

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Catalog is the components that a configuration may name.
type Catalog struct {
	Components []*Component

	roots    []root
	fset     *token.FileSet
	packages map[string]*goPackage
}

// root is a tree of packages.
type root struct {
	path, shownAs string
	fsys          fs.FS
}

// NewCatalog finds the stock components in the runtime's source.
func NewCatalog(runtime fs.FS) (*Catalog, error) {
	c := &Catalog{fset: token.NewFileSet(), packages: map[string]*goPackage{}}
	return c, c.Add(strings.TrimSuffix(Runtime, "/"), "runtime", runtime)
}

// Add finds the components in a tree whose top has the given import path.
// Messages call that folder shownAs.
func (c *Catalog) Add(importPath, shownAs string, fsys fs.FS) error {
	c.roots = append(c.roots, root{importPath, shownAs, fsys})
	return fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base, stock := path.Base(name), len(c.roots) == 1; {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && !stock:
			// These are the folders that the go command passes over.
			if _, err := fs.Stat(fsys, name+"/go.mod"); err == nil || base == "vendor" || base == "testdata" || strings.ContainsAny(base[:1], "._") {
				return fs.SkipDir
			}
			return nil
		case stock && base != "config.go" || path.Ext(base) != ".go" || strings.HasSuffix(base, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(fsys, name)
		if err != nil || !bytes.Contains(source, []byte(directivePrefix+"component")) {
			return err
		}
		file, err := parser.ParseFile(c.fset, path.Join(shownAs, name), source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		component := &Component{Path: path.Join(importPath, path.Dir(name)), PackageName: file.Name.Name, catalog: c}
		if err := component.readDirectives(c.fset, file); err != nil {
			return err
		}
		c.Components = append(c.Components, component)
		return nil
	})
}

func oneLine(doc *ast.CommentGroup) string { return strings.Join(strings.Fields(doc.Text()), " ") }

// Find returns the component of a kind that has a name, or nil.
func (c *Catalog) Find(kind, name string) *Component {
	for _, component := range c.Components {
		if component.Kind == kind && component.Matches(name) {
			return component
		}
	}
	return nil
}

// OfKind returns the components of a kind.
func (c *Catalog) OfKind(kind string) []*Component {
	return slices.DeleteFunc(slices.Clone(c.Components), func(component *Component) bool { return component.Kind != kind })
}

// Config returns the component's fields.
func (c *Component) Config() (*Struct, error) {
	if c.config != nil {
		return c.config, nil
	}
	config, err := c.catalog.readStruct(c.Path, "Config", 0)
	if err != nil {
		return nil, err
	}
	if err := config.checkReferences(config, nil); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path, err)
	}
	if err := c.check(config); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path, err)
	}
	c.config = config
	return config, nil
}

// goPackage is the type declarations of a package.
type goPackage struct {
	path, name string
	types      map[string]typeDecl
}

type typeDecl struct {
	spec *ast.TypeSpec
	doc  *ast.CommentGroup
	file *ast.File
}

func typeDecls(file *ast.File) (decls []typeDecl) {
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			for _, s := range group.Specs {
				d := typeDecl{s.(*ast.TypeSpec), group.Doc, file}
				if d.spec.Doc != nil {
					d.doc = d.spec.Doc
				}
				decls = append(decls, d)
			}
		}
	}
	return decls
}

// lookup finds a type's declaration. It parses only files that mention its name.
func (c *Catalog) lookup(importPath, name string) (*goPackage, typeDecl, error) {
	p := c.packages[importPath]
	if p == nil {
		p = &goPackage{path: importPath, types: map[string]typeDecl{}}
		c.packages[importPath] = p
	}
	for _, r := range c.roots {
		dir, ok := strings.CutPrefix(importPath+"/", r.path+"/")
		if !ok {
			continue
		}
		files, _ := fs.Glob(r.fsys, path.Join(dir, "*.go")) // The pattern is sound.
		for _, fileName := range append([]string{path.Join(dir, "config.go")}, files...) {
			if d, ok := p.types[name]; ok {
				return p, d, nil
			}
			source, err := fs.ReadFile(r.fsys, fileName)
			if err != nil || strings.HasSuffix(fileName, "_test.go") || !bytes.Contains(source, []byte(name+" ")) {
				continue
			}
			file, err := parser.ParseFile(c.fset, path.Join(r.shownAs, fileName), source, parser.ParseComments|parser.SkipObjectResolution)
			if err != nil {
				return nil, typeDecl{}, err
			}
			p.name = file.Name.Name
			for _, d := range typeDecls(file) {
				p.types[d.spec.Name.Name] = d
			}
		}
	}
	if d, ok := p.types[name]; ok {
		return p, d, nil
	}
	return nil, typeDecl{}, fmt.Errorf("%s.%s is not a type that a configuration can set", importPath, name)
}
