package spec

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"math"
	"path"
	"reflect"
	"regexp"
	"slices"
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
			if !ident.IsExported() {
				continue
			}
			f := &Field{Name: ident.Name, Doc: oneLine(node.Doc)}
			switch err := c.readField(f, node, decl.file, importPath, depth); {
			case node.Tag == nil && (err != nil || f.Type != Inline):
			case err != nil:
				return nil, fmt.Errorf("%s: field %s: %w", c.fset.Position(node.Pos()), f.Name, err)
			default:
				s.Fields = append(s.Fields, f)
			}
		}
	}
	return s, s.checkReferences()
}

func (c *Catalog) readField(f *Field, node *ast.Field, file *ast.File, importPath string, depth int) error {
	var tag reflect.StructTag
	if node.Tag != nil {
		text, _ := strconv.Unquote(node.Tag.Value) // It has been parsed as a literal.
		tag = reflect.StructTag(text)
	}
	if f.Kind = tag.Get("kind"); f.Kind != "" {
		f.Type = Nested
	} else if err := c.readType(f, node.Type, file, importPath, depth); err != nil {
		return err
	}
	return f.readTags(tag)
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

func (f *Field) readTags(tag reflect.StructTag) (err error) {
	f.Keys, f.OneOf, f.None = strings.Fields(tag.Get("key")), strings.Fields(tag.Get("oneof")), strings.Fields(tag.Get("none"))
	f.Default, f.Unit, f.Sep, f.Fixed = tag.Get("default"), tag.Get("unit"), tag.Get("sep"), tag.Get("type")
	f.AtMost, f.When, f.Of, f.Clock = tag.Get("atmost"), tag.Get("when"), tag.Get("of"), tag.Get("clock")
	f.NoCase = tag.Get("nocase")
	if prefix, ok := tag.Lookup("prefix"); ok {
		f.Prefix = &prefix
	}
	if pick := tag.Get("pick"); pick != "" {
		if f.Pick, err = regexp.Compile(pick); err != nil || f.Pick.NumSubexp() == 0 {
			return errors.Join(errors.New("pick needs a pattern with a group"), err)
		}
	}
	for word := range strings.FieldsSeq(tag.Get("flags")) {
		if !slices.Contains(allFlags, Flag(word)) {
			return fmt.Errorf("unknown flag %q", word)
		}
		f.Flags = append(f.Flags, Flag(word))
	}

	f.Min, f.Max = math.MinInt64, math.MaxInt64
	if f.Type == Int { // Java's int, which fits Go's on any machine
		f.Min, f.Max = math.MinInt32, math.MaxInt32
	}
	for i, bound := range []*int64{&f.Min, &f.Max} {
		var text string
		if text, f.Bounded[i] = tag.Lookup([]string{"min", "max"}[i]); f.Bounded[i] {
			if *bound, err = strconv.ParseInt(text, 10, 64); err != nil {
				return err
			}
		}
	}

	switch {
	case len(f.Keys) == 0 && f.Type != Inline && !f.Has(ElementName) && !f.Has(ElementValue) && !f.Has(FlumeVersion):
		return errors.New("it needs the tag key")
	case f.Type == Duration && f.TimeUnit() == 0:
		return errors.New("a duration needs a unit of ms, s or min")
	case f.Type == Replacement && f.Of == "":
		return errors.New("a replacement needs the tag of")
	}
	return nil
}

// checkReferences makes sure that a tag which names a field of the same struct has one.
func (s *Struct) checkReferences() error {
	for i, f := range s.Fields {
		for _, name := range []string{f.AtMost, f.Of} {
			if name != "" && !slices.ContainsFunc(s.Fields[:i], func(other *Field) bool { return other.Name == name }) {
				return fmt.Errorf("%s.%s: field %s refers to %s, which is no earlier field", s.Path, s.Name, f.Name, name)
			}
		}
	}
	return nil
}
