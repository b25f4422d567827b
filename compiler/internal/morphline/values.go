package morphline

import (
	"math"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
	rt "github.com/flumec/flumec/runtime/value/morphline"
)

// printed returns a plain value as Java prints it, which for a number is not as it was written.
func printed(n *hocon.Node) string {
	if n.Kind != hocon.Number {
		return n.Text
	} else if whole, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return strconv.FormatInt(whole, 10)
	}
	f, _ := strconv.ParseFloat(n.Text, 64) // It has the syntax of one.
	if f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
		return strconv.FormatInt(int64(f), 10)
	}
	return string(rt.AppendDouble(nil, f))
}

func valueOf(kind, text string) jen.Code {
	return jen.Values(jen.Id("Kind").Op(":").Add(runtime(kind)), jen.Id("Data").Op(":").Index().Byte().Call(jen.Lit(text)))
}

// typed returns a value that keeps its type, as those of a list or a dictionary do.
func (a *arguments) typed(n *hocon.Node) jen.Code {
	if a.is("a value", n, hocon.String) && n.Kind != hocon.String {
		return valueOf("Scalar", printed(n))
	}
	return valueOf("Text", n.Text)
}

// expression returns the fields of a runtime Expression.
func (a *arguments) expression(n *hocon.Node) fields {
	values := jen.Index().Add(runtime("Value"))
	if n.Kind == hocon.List {
		var items []jen.Code
		for _, item := range n.Items {
			items = append(items, a.typed(item))
		}
		return fields{"Values": values.Values(items...)}
	} else if !strings.Contains(n.Text, "@{") {
		return fields{"Values": values.Values(valueOf("Text", printed(n)))}
	}
	var parts []jen.Code
	for rest := n.Text; rest != ""; {
		text, after, refers := strings.Cut(rest, "@{")
		field, after, closed := strings.Cut(after, "}")
		if rest = after; text != "" {
			parts = append(parts, fields{"Text": text}.code(nil))
		}
		if closed {
			parts = append(parts, fields{"Field": field}.code(nil))
		} else if refers {
			a.errorf(n.Span, "an @{ here has no } to close it")
		}
	}
	return fields{"Parts": jen.Index().Add(runtime("Part")).Values(parts...)}
}

// withEntries reads a command whose parameters are names of fields.
func withEntries(name string) func(*arguments) code {
	return func(a *arguments) code {
		var entries []code
		for _, f := range a.node.Fields {
			a.accept(f.Name)
		}
		for _, f := range a.entries(a.node) {
			entries = append(entries, fields{"Field": f.Name, "Expression": runtime("Expression").Add(a.expression(f.Node).code(nil))}.code)
		}
		return slice(runtime(name), entries)
	}
}

func translate(a *arguments) code {
	dictionary := jen.Dict{}
	seen := map[string]bool{}
	for _, f := range a.entries(a.need("dictionary", hocon.Object)) {
		if !seen[f.Name] { // As a.b and "a.b", a name can come twice.
			seen[f.Name], dictionary[jen.Lit(f.Name)] = true, a.typed(f.Node)
		}
	}
	all := fields{"Field": a.required("field"), "Dictionary": jen.Map(jen.String()).Add(runtime("Value")).Values(dictionary)}
	if n := a.get("fallback", hocon.String); n != nil {
		all["Fallback"] = jen.Op("&").Add(runtime("Value"), valueOf("Text", n.Text))
	}
	return object("Translate", all)
}

func logAt(level string) func(*arguments) code {
	return func(a *arguments) code {
		given := a.texts("args")
		texts := strings.SplitN(a.required("format"), "{}", len(given)+1)
		var args []code
		for i, n := range given {
			if x := a.expression(n); i+1 < len(texts) {
				args = append(args, x.code)
			} else {
				a.log.Warnf(diag.NoEffect, n.Span, "the format has no {} for this")
			}
		}
		return object("Log", fields{
			"Level": jen.Qual("log/slog", level), "Texts": stringSlice(texts), "Args": slice(jen.Index().Add(runtime("Expression")), args),
		})
	}
}
