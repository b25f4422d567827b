package spec

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"strconv"
	"strings"
)

const maxNesting = 8

var builtins = map[string]Type{"string": String, "bool": Bool, "int": Int, "int64": Int64, "float64": Float}

var known = map[string]Type{
	"time.Duration":                     Duration,
	Runtime + "charset.Charset":         Charset,
	Runtime + "regex.Matcher":           Matcher,
	Runtime + "regex.Searcher":          Searcher,
	Runtime + "regex.Replacement":       Replacement,
	Runtime + "datetime.Parser":         TimeParser,
	Runtime + "datetime.Formatter":      TimeFormatter,
	Runtime + "escape.Template":         Template,
	Runtime + "source.FilePattern":      FilePattern,
	Runtime + "value/morphline.Program": Morphline,
}

func (c *Catalog) readStruct(importPath, name string, depth int) (*Struct, error) {
	p, decl, err := c.lookup(importPath, name)
	if err != nil {
		return nil, err
	}
	body, ok := decl.spec.Type.(*ast.StructType)
	if !ok || depth > maxNesting {
		return nil, fmt.Errorf("%s must be a struct, and may not contain itself", name)
	}
	s := &Struct{TypeName: TypeName{importPath, p.name, name}}
	for _, node := range body.Fields.List {
		names := node.Names
		if len(names) == 0 {
			_, embedded := qualified(node.Type, decl.file, importPath)
			names = []*ast.Ident{{Name: embedded}}
		}
		for _, ident := range names {
			f, err := c.readField(ident, node, decl.file, importPath, depth)
			if err != nil {
				return nil, fmt.Errorf("%s: field %s: %w", c.fset.Position(node.Pos()), ident.Name, err)
			}
			if f != nil {
				s.Fields = append(s.Fields, f)
			}
		}
	}
	return s, nil
}

// readField returns nil for a field that the configuration leaves alone.
func (c *Catalog) readField(name *ast.Ident, node *ast.Field, file *ast.File, importPath string, depth int) (*Field, error) {
	tags, err := parseTags(node.Tag)
	if err != nil {
		return nil, tagError{err}
	}
	if !name.IsExported() {
		if len(tags) > 0 {
			return nil, tagError{errors.New("it has tags, so its name must begin with a capital letter")}
		}
		return nil, nil
	}

	f := &Field{Name: name.Name, Doc: oneLine(node.Doc), Kind: tags["kind"]}
	if f.Kind != "" {
		f.Type = Nested
	} else {
		err = c.readType(f, node.Type, file, importPath, depth)
	}

	// With no tags, a field counts only if it is a struct of settings.
	_, hasBadTagsInside := errors.AsType[tagError](err)
	isStruct := err == nil && f.Type == Inline
	if len(tags) == 0 && !isStruct && !hasBadTagsInside {
		return nil, nil
	}
	if err == nil {
		err = f.setTags(tags)
	}
	if err != nil {
		return nil, tagError{err}
	}
	return f, nil
}

// qualified returns the package and the name of a named type.
func qualified(expr ast.Expr, file *ast.File, here string) (importPath, name string) {
	switch expr := expr.(type) {
	case *ast.Ident:
		return here, expr.Name
	case *ast.SelectorExpr:
		for _, imported := range file.Imports {
			importPath, _ = strconv.Unquote(imported.Path.Value)
			local := path.Base(importPath)
			if imported.Name != nil {
				local = imported.Name.Name
			}
			if local == types.ExprString(expr.X) {
				return importPath, expr.Sel.Name
			}
		}
	}
	return "", ""
}

func (c *Catalog) readType(f *Field, expr ast.Expr, file *ast.File, here string, depth int) (err error) {
	unsupported := fmt.Errorf("a configuration cannot set a %s", types.ExprString(expr))
	switch expr := expr.(type) {
	case *ast.StarExpr:
		if err := c.readType(f, expr.X, file, here, depth); err != nil || f.Pointer || !f.Type.Plain() {
			return unsupported
		}
		f.Pointer = true
		return nil
	case *ast.ArrayType:
		if err := c.readType(f, expr.Elt, file, here, depth); err != nil || expr.Len != nil {
			return errors.Join(unsupported, err)
		}
		switch {
		case f.Type == String && f.Named == nil && !f.Pointer:
			f.Type = List
		case f.Type == Inline:
			f.Type = Elements
		default:
			return unsupported
		}
		return nil
	}

	var ok bool
	if f.Type, ok = builtins[types.ExprString(expr)]; ok {
		return nil
	}
	importPath, name := qualified(expr, file, here)
	if f.Type, ok = known[importPath+"."+name]; ok {
		return nil
	}
	p, decl, err := c.lookup(importPath, name)
	if err != nil || !ast.IsExported(name) {
		return unsupported
	}
	if f.Type, ok = builtins[types.ExprString(decl.spec.Type)]; ok {
		f.Named = &TypeName{importPath, p.name, name}
		return nil
	}
	if strings.Contains(importPath+"/", "/internal/") {
		return fmt.Errorf("generated code cannot import %s", importPath)
	}
	f.Type = Inline
	f.Struct, err = c.readStruct(importPath, name, depth+1)
	return err
}
