package datetime

import (
	"strings"

	"github.com/dave/jennifer/jen"
)

// GenerateFormatter adds a function called name to f, and returns an expression
// that can be assigned to a datetime.Formatter. An error is an *Error.
func (p *Pattern) GenerateFormatter(f *jen.File, name string) (jen.Code, error) {
	f.Commentf("%s formats a time as %q (%s).", name, p.source, p.dialect)
	p.declareFormatter(f, name)
	return jen.Id(name), nil
}

// Piece is a valid SimpleDateFormat pattern followed by literal text. Either may
// be empty.
type Piece struct{ Pattern, Text string }

// DeclareFormatter adds a function called name to f, without a comment, that
// formats the pieces in turn. It panics if a pattern is not valid.
func DeclareFormatter(f *jen.File, name string, pieces []Piece) {
	all := &Pattern{dialect: SimpleDateFormat}
	for _, piece := range pieces {
		if piece.Pattern != "" {
			p, err := Parse(piece.Pattern, SimpleDateFormat)
			if err != nil {
				panic(err)
			}
			all.tokens = append(all.tokens, p.tokens...)
		}
		if piece.Text != "" {
			all.addText(piece.Text, 0)
		}
	}
	all.declareFormatter(f, name)
}

func (p *Pattern) declareFormatter(f *jen.File, name string) {
	w := &formatWriter{dialect: p.dialect, used: map[string]bool{}}
	var appends []jen.Code
	for _, t := range p.tokens {
		appends = append(appends, jen.Id("dst").Op("=").Add(w.appendCall(t)))
	}
	f.Func().Id(name).Params(jen.Id("dst").Index().Byte(), jen.Id("t").Qual("time", "Time")).Index().Byte().BlockFunc(func(g *jen.Group) {
		w.declare(g, "Date", "year", "month", "day")
		w.declare(g, "Clock", "hour", "minute", "second")
		for _, s := range appends {
			g.Add(s)
		}
		g.Return(jen.Id("dst"))
	})
	f.Line()
}

// formatWriter notes which parts of the time a formatter uses.
type formatWriter struct {
	dialect Dialect
	used    map[string]bool
}

func (w *formatWriter) use(name string) *jen.Statement {
	w.used[name] = true
	return jen.Id(name)
}

func (w *formatWriter) declare(g *jen.Group, method string, names ...string) {
	ids, needed := make([]jen.Code, len(names)), false
	for i, name := range names {
		ids[i] = jen.Id("_")
		if w.used[name] {
			ids[i], needed = jen.Id(name), true
		}
	}
	if needed {
		g.List(ids...).Op(":=").Id("t").Dot(method).Call()
	}
}

func call(name string, args ...jen.Code) *jen.Statement {
	return jen.Qual(runtimePath, name).Call(args...)
}

func (w *formatWriter) appendCall(tok token) jen.Code {
	dst, t := jen.Id("dst"), jen.Id("t")
	text := func(s jen.Code) jen.Code { return jen.Append(dst, jen.Add(s).Op("...")) }
	name := func(value *jen.Statement) jen.Code {
		if value.Dot("String").Call(); tok.count < 4 {
			value.Index(jen.Empty(), jen.Lit(3))
		}
		return text(value)
	}
	offset := func(fn string, style int) jen.Code {
		return call(fn, dst, t, offsetStyle(style))
	}
	joda := w.dialect == Joda
	switch {
	case tok.letter == 0:
		return text(jen.Lit(tok.text))
	case tok.letter == 'S' && joda:
		return call("AppendFraction", dst, t, jen.Lit(min(tok.count, maxFractionDigits)))
	case tok.isNumber():
		return call("AppendInt", dst, w.number(tok), jen.Lit(tok.count))
	case tok.letter == 'M' || tok.letter == 'L':
		return name(w.use("month"))
	case tok.letter == 'E':
		return name(jen.Id("t").Dot("Weekday").Call())
	case tok.letter == 'a':
		return text(call("HalfDayName", w.use("hour")))
	case tok.letter == 'G':
		return text(call("EraName", w.use("year")))
	case tok.letter == 'z':
		return text(call("ZoneName", t))
	case tok.letter == 'X':
		return offset("AppendISOOffset", tok.count)
	case !joda || tok.count == 1: // Only Z is left.
		return offset("AppendOffset", 2)
	case tok.count == 2:
		return offset("AppendOffset", 3)
	}
	return text(jen.Id("t").Dot("Location").Call().Dot("String").Call())
}

// offsetStyle returns the style of X, XX or XXX.
func offsetStyle(count int) jen.Code {
	return jen.Qual(runtimePath, [...]string{"Hours", "Compact", "Extended"}[count-1])
}

// number returns an int expression for a token that is written in digits.
func (w *formatWriter) number(tok token) jen.Code {
	t, joda := jen.Id("t"), w.dialect == Joda
	if strings.IndexByte("xyY", tok.letter) >= 0 {
		var year *jen.Statement
		switch {
		case tok.letter == 'x':
			year = call("ISOWeekYear", t)
		case tok.letter == 'Y' && !joda:
			year = call("USWeekYear", t)
		case tok.letter == 'y' && joda:
			year = w.use("year")
		default:
			year = call("YearInEra", w.use("year"))
		}
		if tok.count == 2 {
			year.Op("%").Lit(100)
		}
		return year
	}
	switch tok.letter {
	case 'C':
		return w.use("year").Op("/").Lit(100)
	case 'M', 'L':
		return jen.Int().Call(w.use("month"))
	case 'w':
		if joda {
			return call("ISOWeek", t)
		}
		return call("USWeek", t)
	case 'W':
		return call("USWeekOfMonth", t)
	case 'D':
		return t.Dot("YearDay").Call()
	case 'd':
		return w.use("day")
	case 'F':
		return jen.Parens(w.use("day").Op("+").Lit(6)).Op("/").Lit(7)
	case 'e', 'u':
		return call("ISOWeekday", t)
	case 'H':
		return w.use("hour")
	case 'k':
		return call("ClockHour", w.use("hour"), jen.Lit(24))
	case 'K':
		return w.use("hour").Op("%").Lit(12)
	case 'h':
		return call("ClockHour", w.use("hour"), jen.Lit(12))
	case 'm':
		return w.use("minute")
	case 's':
		return w.use("second")
	}
	return t.Dot("Nanosecond").Call().Op("/").Id("1e6")
}
