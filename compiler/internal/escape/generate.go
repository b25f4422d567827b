package escape

import (
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/datetime"
)

const (
	runtimePath  = "github.com/flumec/flumec/runtime/escape"
	datetimePath = "github.com/flumec/flumec/runtime/datetime"
	eventPath    = "github.com/flumec/flumec/runtime/event"
)

// Generate adds functions whose names begin with name to f, and returns an
// expression of type escape.Template. Late parts appear only in that expression,
// so they may use the variables around it.
func (t *Template) Generate(f *jen.File, name string) jen.Code {
	prefix, rest := t.splitPrefix()
	if len(rest) == 0 {
		return jen.Qual(runtimePath, "Text").Call(prefix)
	}

	var body, times, lates []jen.Code
	dst, e := jen.Id("dst"), jen.Id("e")
	expand := func(method string, args ...jen.Code) {
		body = append(body, jen.Id("dst").Op("=").Id("x").Dot(method).Call(append([]jen.Code{dst}, args...)...))
	}
	for i := 0; i < len(rest); i++ {
		switch it := rest[i]; it.kind {
		case literal:
			body = append(body, jen.Id("dst").Op("=").Append(dst, jen.Lit(it.value).Op("...")))
		case late:
			expand("Late", jen.Lit(len(lates)))
			lates = append(lates, it.code)
		case calendar:
			formatter := name + "Time" + strconv.Itoa(len(times))
			i += declareTime(f, formatter, rest[i:]) - 1
			expand("Time", jen.Lit(len(times)))
			times = append(times, jen.Id(formatter))
		case seconds:
			expand("Seconds")
		case millis:
			expand("Millis", e)
		case header:
			expand("Header", e, jen.Lit(it.value))
		case host:
			expand("Host", jen.Qual(runtimePath, it.value))
		}
	}
	f.Commentf("%s expands %q.", name, source(rest))
	f.Func().Id(name).Params(
		jen.Id("dst").Index().Byte(),
		jen.Id("x").Op("*").Qual(runtimePath, "Expander"),
		jen.Id("e").Op("*").Qual(eventPath, "Event"),
	).Index().Byte().Block(append(body, jen.Return(dst))...)
	f.Line()

	fields := jen.Dict{jen.Id("Rest"): jen.Id(name)}
	if len(rest) < len(t.items) {
		fields[jen.Id("Prefix")] = prefix
	}
	if times != nil {
		fields[jen.Id("Times")] = jen.Index().Qual(datetimePath, "Formatter").Values(times...)
	}
	if lates != nil {
		fields[jen.Id("Late")] = jen.Index().String().Values(lates...)
	}
	if t.NeedsTimestamp() {
		fields[jen.Id("Timed")] = jen.True()
	}
	return jen.Qual(runtimePath, "Template").Values(fields)
}

// splitPrefix returns an expression for the text before the first escape, and
// the items from that escape on.
func (t *Template) splitPrefix() (prefix jen.Code, rest []item) {
	sum := &jen.Statement{}
	for rest = t.items; len(rest) > 0 && (rest[0].kind == literal || rest[0].kind == late); rest = rest[1:] {
		if len(*sum) > 0 {
			sum.Op("+")
		}
		if rest[0].kind == late {
			sum.Add(rest[0].code)
		} else {
			sum.Lit(rest[0].value)
		}
	}
	if len(*sum) == 0 {
		sum.Lit("")
	}
	return sum, rest
}

// declareTime adds a formatter for the leading items that depend only on the
// second, and returns their number.
func declareTime(f *jen.File, name string, items []item) int {
	var pieces []datetime.Piece
	for _, it := range items {
		if it.kind == calendar {
			pieces = append(pieces, datetime.Piece{Pattern: it.value})
			continue
		}
		if it.kind != literal {
			break
		}
		pieces = append(pieces, datetime.Piece{Text: it.value})
	}
	f.Commentf("%s expands %q.", name, source(items[:len(pieces)]))
	datetime.DeclareFormatter(f, name, pieces)
	return len(pieces)
}

func source(items []item) string {
	var b strings.Builder
	for _, it := range items {
		b.WriteString(it.source)
	}
	return b.String()
}
