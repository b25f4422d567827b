package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// latePlain returns the expression that reads a plain value when the agent starts.
func (e *emitter) latePlain(s *plan.Setting) *jen.Statement {
	f := s.Field
	value := e.late(s, s.Text)
	if fromFile(s.Text) == nil { // The shape has the default.
		value = withDefault(value, f)
	}
	mayBeUnset := f.Default == "" && !f.Has(spec.Required)
	switch {
	case mayBeUnset && f.Pointer:
		read := jen.Func().Params(jen.Id("v").Qual(latePackage, "Value")).Add(goType(f)).Block(jen.Return(named(f, convert(jen.Id("v"), s))))
		return jen.Qual(latePackage, "Pointer").Call(value, read)
	case f.Pointer:
		return jen.New(named(f, convert(value, s)))
	case mayBeUnset && f.Type != spec.List && (f.Type != spec.String || len(f.OneOf) > 0):
		value.Dot("Optional").Call()
	}
	return named(f, convert(value, s))
}

// goType returns the type of a plain field, or what it points to.
func goType(f *spec.Field) jen.Code {
	if f.Named != nil {
		return jen.Qual(f.Named.Path, f.Named.Name)
	}
	return map[spec.Type]jen.Code{
		spec.String: jen.String(), spec.Bool: jen.Bool(), spec.Int: jen.Int(), spec.Int64: jen.Int64(),
		spec.Float: jen.Float64(), spec.Duration: jen.Qual("time", "Duration"), spec.List: jen.Index().String(),
	}[f.Type]
}

// named converts code to the field's type, if that has a name of its own.
func named(f *spec.Field, code *jen.Statement) *jen.Statement {
	if f.Named == nil {
		return code
	}
	return jen.Add(goType(f)).Call(code)
}

// convert returns the call that gives a late.Value the setting's type.
func convert(value *jen.Statement, s *plan.Setting) *jen.Statement {
	f := s.Field
	switch {
	case f.Type == spec.Bool:
		return value.Dot("Bool").Call()
	case f.Type == spec.Int:
		return value.Dot("Int").Call(number(f.Min), number(f.Max))
	case f.Type == spec.Int64:
		return value.Dot("Int64").Call(number(f.Min), number(f.Max))
	case f.Type == spec.Float:
		return value.Dot("Float").Call()
	case f.Type == spec.Duration:
		return value.Dot("Duration").Call(duration(f.TimeUnit()), number(f.Min), number(f.Max))
	case f.Type == spec.List:
		return value.Dot("List").Call(jen.Lit(f.Sep))
	case len(f.OneOf) > 0:
		return value.Dot("OneOf").CallFunc(func(g *jen.Group) {
			for _, choice := range f.OneOf {
				g.Lit(choice)
			}
		})
	case slices.ContainsFunc(s.Text.Lates(), func(l *plan.Late) bool { return l.Origin == plan.Filter }):
		return value.Dot("Exact").Call()
	}
	return value.Dot("String").Call()
}

func withDefault(value *jen.Statement, f *spec.Field) *jen.Statement {
	switch {
	case f.Default != "":
		return value.Dot("Default").Call(jen.Lit(f.Default))
	case f.Has(spec.Required):
		return value.Dot("Required").Call()
	}
	return value
}

// late returns the late.Value for a setting's text, or for a part of it.
func (e *emitter) late(s *plan.Setting, text plan.Text) *jen.Statement {
	if l := fromFile(text); l != nil {
		return fileValue(l)
	}
	// Where any text will do, a ${NAME} that nothing supplies stays as it is, as in Flume.
	t := s.Field.Type
	lenient := t == spec.String && len(s.Field.OneOf) == 0 || t == spec.List || !t.Plain()
	return jen.Id("a").Dot("Late").Call(jen.Lit(s.Key), e.expr(text, lenient))
}

// identify adds the late values that tell the agent from others of its name.
func (e *emitter) identify() {
	for c := range e.agent.Components() {
		for s := range c.All() {
			// A date would give the agent a new identity at each start.
			if s.Field.Has(spec.Identity) && s.Text.IsLate() && !isDated(s.Text) {
				e.add(jen.Id("a").Dot("Identify").Call(e.expr(s.Text, true)))
			}
		}
	}
}

func isDated(text plan.Text) bool {
	return slices.ContainsFunc(text.Lates(), func(l *plan.Late) bool { return l.Origin == plan.Date })
}

func (e *emitter) expr(text plan.Text, lenient bool) *jen.Statement {
	call := func(name string, args ...jen.Code) *jen.Statement { return jen.Qual(latePackage, name).Call(args...) }
	if len(text) == 0 {
		return call("Text", jen.Lit(""))
	}
	if len(text) > 1 {
		parts := make([]jen.Code, len(text))
		for i := range text {
			parts[i] = e.expr(text[i:i+1], lenient)
		}
		return call("Join", parts...)
	}

	written, late := text[0].Text, text[0].Late
	if late == nil {
		return call("Text", jen.Lit(written))
	}
	var code *jen.Statement
	switch late.Origin {
	case plan.Env:
		code = call("Env", jen.Lit(late.Name))
	case plan.Sys:
		code = call("Sys", jen.Lit(late.Name))
	case plan.Filter:
		if e.filters[late.Filter] == "" {
			e.filters[late.Filter] = e.names.variable(late.Filter, "filter")
		}
		code = call("From", jen.Id(e.filters[late.Filter]), jen.Lit(late.Name))
	case plan.Date:
		e.hasPatterns = true
		code = call("Date", must(late.Time.GenerateFormatter(e.patterns, e.names.family("date"))))
	case plan.Key:
		choices := jen.Dict{}
		for _, choice := range late.Choices {
			choices[jen.Lit(choice.Key)] = e.expr(choice.Value, lenient)
		}
		fallback := jen.Nil()
		if late.Fallback != nil {
			fallback = e.expr(late.Fallback, lenient)
		}
		return call("Choose", e.expr(late.KeyName, false), jen.Map(jen.String()).Qual(latePackage, "Expr").Values(choices), fallback)
	case plan.File:
		code = fileExpr(late)
	case plan.Bare:
		code = call("Bare", jen.Lit(late.Name))
	}
	switch {
	case late.Fallback != nil:
		return code.Dot("Or").Call(e.expr(late.Fallback, lenient))
	case late.Origin == plan.Bare && lenient:
		return code.Dot("Or").Call(call("Text", jen.Lit(written)))
	}
	return code
}
