package morphline

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/dave/jennifer/jen"
)

const runtimePath = "github.com/flumec/flumec/runtime/value/morphline"

func runtime(name string) *jen.Statement { return jen.Qual(runtimePath, name) }

// code writes an expression, and may add declarations to the file.
type code func(*generator) jen.Code

func fixed(c jen.Code) code { return func(*generator) jen.Code { return c } }

// fields is those of a struct literal. A value is a string, a bool, an int, a
// jen.Code or a code. Zero values are left out.
type fields map[string]any

func (all fields) code(g *generator) jen.Code {
	dict := jen.Dict{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch v := all[name].(type) {
		case nil:
		case code:
			dict[jen.Id(name)] = v(g)
		case jen.Code:
			dict[jen.Id(name)] = v
		default:
			if v != "" && v != false && v != 0 {
				dict[jen.Id(name)] = jen.Lit(v)
			}
		}
	}
	return jen.Values(dict)
}

// object returns a pointer to a struct of the runtime.
func object(name string, all fields) code {
	return func(g *generator) jen.Code { return jen.Op("&").Add(runtime(name), all.code(g)) }
}

// slice returns a literal of a slice type, or nil for no items.
func slice(of jen.Code, items []code) code {
	return func(g *generator) jen.Code {
		if items == nil {
			return jen.Add(jen.Parens(of)).Call(jen.Nil())
		}
		var values []jen.Code
		for _, item := range items {
			values = append(values, item(g))
		}
		return jen.Add(of).Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: len(values) > 1}, values...)
	}
}

// generator writes a function in which each command's settings are a variable,
// and each run of commands is a closure that calls what follows it.
type generator struct {
	file  *jen.File
	name  string
	count int
	body  []jen.Code
}

// Generate adds to f declarations whose names begin with name, and returns an
// expression of the runtime's type Program.
func (p *Program) Generate(f *jen.File, name string) jen.Code {
	f.ImportName(runtimePath, "morphline")
	g := &generator{file: f, name: name}
	first := g.step(p.commands, func() jen.Code { return jen.Id("host").Dot("Emit") })()
	f.Commentf("%s makes an instance of a morphline.", name)
	f.Func().Id(name).Params(jen.Id("host").Add(runtime("Host"))).Add(runtime("Step")).Block(append(g.body, jen.Return(first))...)
	f.Line()
	return jen.Id(name)
}

func (g *generator) numbered(name string) string {
	g.count++
	return name + strconv.Itoa(g.count)
}

// declaration returns a new name for something outside the function.
func (g *generator) declaration(kind string) string { return g.numbered(g.name + kind) }

// next names a Step. It is declared when first asked for, since what follows dropRecord is never used.
type next func() jen.Code

func (g *generator) step(commands []*command, then next) next {
	if len(commands) == 0 {
		return then
	}
	return sync.OnceValue(func() jen.Code {
		statements, name := g.statements(commands, then), g.numbered("step")
		g.body = append(g.body, jen.Id(name).Op(":=").Func().Params(jen.Id("r").Op("*").Add(runtime("Record"))).Bool().Block(statements...))
		return jen.Id(name)
	})
}

func (g *generator) statements(commands []*command, then next) (all []jen.Code) {
	r, failIf := jen.Id("r"), func(condition jen.Code) jen.Code { return jen.If(condition).Block(jen.Return(jen.False())) }
	run := func(step next) *jen.Statement { return jen.Add(step()).Call(r) }
	test := func(commands []*command) *jen.Statement {
		return run(g.step(commands, func() jen.Code { return runtime("Succeed") }))
	}
	for i, c := range commands {
		label := fmt.Sprintf("%s (%s:%d)", c.name, filepath.Base(c.span.File.Name), c.span.Line())
		at := jen.Id("r").Dot("At").Call(jen.Lit(label))
		all = append(all, at)
		var settings string
		if c.settings != nil {
			settings = g.numbered(c.name)
			g.body = append(g.body, jen.Id(settings).Op(":=").Add(c.settings(g)))
		}
		rest, raised := g.step(commands[i+1:], then), jen.Id("r").Dot("Raised").Call()
		switch c.flow {
		case copies:
			all = append(all, jen.Id("r").Op("=").Id("r").Dot("Copy").Call())
			fallthrough
		case applies:
			all = append(all, failIf(jen.Op("!").Id(settings).Dot("Apply").Call(r)))
		case negates:
			// If its command succeeds, it is this one that has failed.
			all = append(all, jen.If(test(c.chains[0]).Op("||").Add(raised)).Block(at, jen.Return(jen.False())))
		case drops:
			return append(all, jen.Return(jen.True()))
		case repeats:
			return append(all, jen.Return(jen.Id(settings).Dot("Each").Call(r, rest())))
		case branches:
			return append(all,
				jen.If(test(c.chains[0])).Block(jen.Return(run(g.step(c.chains[1], rest)))),
				jen.Return(jen.Op("!").Add(raised).Op("&&").Add(run(g.step(c.chains[2], rest)))))
		case tries:
			args := []jen.Code{r}
			for _, rule := range c.chains {
				args = append(args, g.step(rule, rest)())
			}
			return append(all, jen.Return(jen.Id(settings).Dot("Try").Call(args...)))
		}
	}
	return append(all, jen.Return(run(then)))
}
