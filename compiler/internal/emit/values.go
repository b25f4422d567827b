package emit

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/escape"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/regex"
	"github.com/flumec/flumec/compiler/internal/spec"
	rtregex "github.com/flumec/flumec/runtime/regex"
)

// construct returns the call that makes a component.
func (e *emitter) construct(c *plan.Component) jen.Code {
	switch {
	case e.options.Trial && c.Spec.Kind == spec.Interceptor:
		return e.traced(c)
	case !e.omits(c):
		return e.constructIn(c, c.Name)
	case c.Spec.Kind == spec.Channel:
		return jen.Qual(spec.Runtime+"channel/memory", "New").Call(jen.Qual(spec.Runtime+"channel/memory", "Config").Values())
	}
	return jen.Nil()
}

// constructIn does so for one that is, or is nested in, the component called owner.
func (e *emitter) constructIn(c *plan.Component, owner string) jen.Code {
	if c.IsHosted() {
		return e.constructHosted(c, owner)
	}
	call := jen.Qual(c.Spec.Path, "New").Call(jen.Qual(c.Spec.Path, "Config").Add(fields(e.lines(c.Record, owner)...)))
	if kind := c.Spec.Kind; c.Spec.IsPlugin() && (kind == spec.Serializer || kind == spec.Deserializer) {
		return jen.Qual(spec.Runtime+kind, "Guard").Call(call)
	}
	return call
}

// lines returns the lines of a struct literal. Fields that are zero by default have none.
func (e *emitter) lines(r *plan.Record, owner string) (lines []jen.Code) {
	for _, s := range r.Settings {
		if s.Value == nil || !s.Given && !s.Field.Pointer && isZero(s.Value) {
			continue
		}
		value := e.value(s, owner)
		if value == nil {
			continue
		}
		line := field(s.Field.Name, value)
		if !s.Given && s.Field.Default != "" && s.Field.Type != spec.Nested {
			line.Comment("default")
		}
		lines = append(lines, line)
	}
	return lines
}

func isZero(v plan.Value) bool {
	switch v := v.(type) {
	case plan.Bool:
		return !bool(v)
	case plan.Int:
		return v == 0
	case plan.Duration:
		return v == 0
	case plan.Charset:
		return v.Charset().IsUTF8()
	}
	return false
}

// value returns the expression for a setting, or nil for a struct with nothing set.
func (e *emitter) value(s *plan.Setting, owner string) jen.Code {
	f := s.Field
	if f.Type.Plain() {
		return e.plain(s)
	}
	pattern := func() string {
		e.hasPatterns = true
		return e.names.family(owner + " " + f.Name)
	}
	switch v := s.Value.(type) {
	case *plan.Component:
		return e.constructIn(v, owner)
	case *plan.Record:
		if lines := e.lines(v, owner); len(lines) > 0 {
			return jen.Qual(v.Struct.Path, v.Struct.Name).Add(fields(lines...))
		}
		return nil
	case plan.Elements:
		var elements []jen.Code
		for _, r := range v {
			elements = append(elements, fields(e.lines(r, owner)...).Op(","))
		}
		return jen.Index().Qual(f.Struct.Path, f.Struct.Name).Add(fields(elements...))
	case plan.Charset:
		return v.Code()
	case plan.Regex:
		return v.Generate(e.patterns, pattern(), v.Use)
	case plan.Replacement:
		return regex.ReplacementCode(rtregex.Replacement(v))
	case plan.TimePattern:
		if f.Type == spec.TimeParser {
			return must(v.GenerateParser(e.patterns, pattern()))
		}
		return must(v.GenerateFormatter(e.patterns, pattern()))
	case plan.Morphline:
		return v.Generate(e.patterns, pattern())
	case plan.Template:
		return e.template(s, pattern())
	case plan.FilePattern:
		dir := jen.Lit(v.Dir.String())
		if v.Dir.IsLate() {
			dir = e.late(s, v.Dir).Dot("String").Call()
		}
		return jen.Qual(spec.Runtime+"source", "FilePattern").Add(fields(
			field("Dir", dir),
			field("Name", v.Name.Generate(e.patterns, pattern(), regex.Whole)),
			field("Text", jen.Lit(v.NameText)),
		))
	}
	panic(fmt.Sprintf("emit: %s has a value of type %T", s.Key, s.Value))
}

// must is for the steps that package resolve has already tried.
func must[T any](value T, err error) T {
	if err != nil {
		panic("emit: " + err.Error())
	}
	return value
}

func (e *emitter) template(s *plan.Setting, name string) jen.Code {
	parts := make([]escape.Part, len(s.Text))
	for i, p := range s.Text {
		if parts[i].Text = p.Text; p.Late == nil {
			continue
		}
		value := e.late(s, plan.Text{p})
		if len(s.Text) == 1 && p.Late.Origin != plan.File {
			parts[i].Late = withDefault(value, s.Field).Dot("String").Call()
		} else {
			parts[i].Late = value.Dot("Exact").Call()
		}
	}
	return must(escape.Parse(parts)).Generate(e.patterns, name)
}

func (e *emitter) plain(s *plan.Setting) jen.Code {
	var code *jen.Statement
	switch v := s.Value.(type) {
	case plan.Text:
		return e.latePlain(s)
	case plan.String:
		code = jen.Lit(string(v))
	case plan.Bool:
		code = jen.Lit(bool(v))
	case plan.Int:
		code = number(int64(v))
	case plan.Float:
		code = jen.Lit(float64(v))
	case plan.Duration:
		code = duration(time.Duration(v))
	case plan.List:
		code = stringList(v)
	}
	switch f := s.Field; {
	case !f.Pointer:
		return code
	case f.Named != nil || f.Type == spec.Int64:
		code = jen.Add(goType(f)).Call(code)
	}
	return jen.New(code)
}

func number(n int64) *jen.Statement {
	for name, value := range map[string]int64{"MinInt32": math.MinInt32, "MaxInt32": math.MaxInt32, "MinInt64": math.MinInt64, "MaxInt64": math.MaxInt64} {
		if n == value {
			return jen.Qual("math", name)
		}
	}
	return jen.Op(strconv.FormatInt(n, 10))
}

var units = []struct {
	name string
	size time.Duration
}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}}

func duration(d time.Duration) *jen.Statement {
	for _, unit := range units {
		switch {
		case d == 0:
			return jen.Qual("time", "Duration").Call(jen.Lit(0))
		case d == unit.size:
			return jen.Qual("time", unit.name)
		case d%unit.size == 0:
			return number(int64(d/unit.size)).Op("*").Qual("time", unit.name)
		}
	}
	panic("emit: a duration of " + d.String())
}
