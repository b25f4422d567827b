package datetime

import (
	"github.com/dave/jennifer/jen"
)

// Joda-Time's limits on the digits of one field.
const (
	maxFractionDigits = 18
	maxYearDigits     = 9
)

// GenerateParser adds functions whose names begin with name to f, and returns an
// expression that can be assigned to a datetime.Parser. An error is an *Error,
// and then nothing was added.
func (p *Pattern) GenerateParser(f *jen.File, name string) (jen.Code, error) {
	if _, err := p.GenerateZonedParser(f, name+"In"); err != nil {
		return nil, err
	}
	f.Commentf("%s is %sIn for the agent's own zone.", name, name)
	f.Func().Id(name).Params(jen.Id("text").Index().Byte()).Params(jen.Int64(), jen.Error()).Block(
		jen.Return(jen.Id(name+"In").Call(jen.Id("text"), jen.Qual("time", "Local"))),
	)
	f.Line()
	return jen.Id(name), nil
}

// GenerateZonedParser is like GenerateParser for a datetime.ZonedParser.
func (p *Pattern) GenerateZonedParser(f *jen.File, name string) (jen.Code, error) {
	return p.generateParser(f, name)
}

// GenerateEntireParser is like GenerateZonedParser for a SimpleDateFormat pattern
// in a morphline, which must read all of its text.
func (p *Pattern) GenerateEntireParser(f *jen.File, name string) (jen.Code, error) {
	return p.generateParser(f, name, scan("End"))
}

func (p *Pattern) generateParser(f *jen.File, name string, last ...jen.Code) (jen.Code, error) {
	scanner, step := "Joda", jodaStep
	if p.dialect == SimpleDateFormat {
		scanner, step = "Simple", simpleStep
	}
	body := []jen.Code{jen.Var().Id("s").Qual(runtimePath, scanner), scan("Start", jen.Id("text"))}
	for i, t := range p.tokens {
		s := step(t, i+1 < len(p.tokens) && p.tokens[i+1].isNumber())
		if s == nil {
			return nil, t.errorf(`%s's week fields (%s) can be written but not read; the year is "yyyy"`, p.dialect, t.text)
		}
		body = append(body, s)
	}
	body = append(append(body, last...), jen.Return(scan("Millis", jen.Id("loc"))))
	f.Commentf("%s reads a time written as %q (%s).", name, p.source, p.dialect)
	f.Func().Id(name).
		Params(jen.Id("text").Index().Byte(), jen.Id("loc").Op("*").Qual("time", "Location")).
		Params(jen.Int64(), jen.Error()).Block(body...)
	f.Line()
	return jen.Id(name), nil
}

func scan(method string, args ...jen.Code) jen.Code { return jen.Id("s").Dot(method).Call(args...) }

func field(name string) jen.Code { return jen.Qual(runtimePath, name) }

// fields are the letters that mean the same in both dialects, or occur in only
// one. Digits is the most that Joda-Time reads for a single letter.
var fields = map[byte]struct {
	name   string
	digits int
}{
	'G': {"Era", 0}, 'C': {"Century", 1}, 'y': {"Year", 0}, 'x': {"WeekYear", 0},
	'M': {"Month", 2}, 'L': {"Month", 2}, 'D': {"DayOfYear", 3}, 'd': {"Day", 2},
	'E': {"Weekday", 0}, 'e': {"Weekday", 1}, 'u': {"Weekday", 1}, 'a': {"HalfDay", 0},
	'H': {"Hour", 2}, 'k': {"Hour1To24", 2}, 'K': {"Hour0To11", 2}, 'h': {"Hour1To12", 2},
	'm': {"Minute", 2}, 's': {"Second", 2}, 'S': {"Millisecond", 0},
}

// jodaStep returns the call that reads t. Abuts is set if digits follow at once.
func jodaStep(t token, abuts bool) jen.Code {
	f := fields[t.letter]
	switch t.letter {
	case 0:
		return scan("Literal", jen.Lit(t.text))
	case 'x', 'y', 'Y':
		switch {
		case t.letter == 'Y' && t.count == 2:
			f.name = "Year"
		case t.letter == 'Y':
			f.name = "YearOfEra"
		}
		switch {
		case t.count == 2 && abuts:
			return scan("TwoDigitYear", field(f.name))
		case t.count == 2:
			return scan("ShortYear", field(f.name))
		case !abuts:
			f.digits = maxYearDigits
		}
	case 'w':
		f.name, f.digits = "Week", 2
	case 'S':
		return scan("Fraction", jen.Lit(min(t.count, maxFractionDigits)))
	case 'z':
		return scan("ZoneName")
	case 'Z':
		if t.count > 2 {
			return scan("ZoneID")
		}
		return scan("Offset")
	}
	if !t.isNumber() {
		return scan("Name", field(f.name))
	}
	return scan("Number", field(f.name), jen.Lit(max(f.digits, t.count)))
}

// simpleStep is like jodaStep, and returns nil for a letter that cannot be read.
func simpleStep(t token, abuts bool) jen.Code {
	width := jen.Qual(runtimePath, "AnyWidth")
	if abuts {
		width = jen.Lit(t.count)
	}
	switch f, ok := fields[t.letter]; {
	case t.letter == 0:
		return scan("Literal", jen.Lit(t.text))
	case t.letter == 'z' || t.letter == 'Z':
		return scan("Zone")
	case t.letter == 'X':
		return scan("ISOOffset", offsetStyle(t.count))
	case !ok:
		return nil
	case t.letter == 'y' && t.count <= 2:
		return scan("ShortYear", width)
	case t.isNumber():
		return scan("Number", field(f.name), width)
	default:
		return scan("Name", field(f.name))
	}
}
