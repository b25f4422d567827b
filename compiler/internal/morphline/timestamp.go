package morphline

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/datetime"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
	"github.com/flumec/flumec/runtime/value/zone"
)

const solrFormat = "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"

var usualFormats = []string{
	solrFormat, "yyyy-MM-dd'T'HH:mm:ss'Z'", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd", "yyyy-MM-dd hh:mm:ss", "yyyy-MM-dd HH:mm:ss",
	"EEE MMM d hh:mm:ss z yyyy", "EEE MMM d HH:mm:ss yyyy", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE, dd MMM yyyy HH:mm:ss zzz",
}

func convertTimestamp(a *arguments) code {
	for _, name := range []string{"inputLocale", "outputLocale"} {
		if n := a.value(name, ""); n.Text != "" && n.Text != "en" && !strings.HasPrefix(n.Text, "en_") {
			a.errorf(n.Span, "%s can only be English", name).Fix("remove it if the formats have no names of months or days")
		}
	}
	var inputs []code
	for _, n := range a.texts("inputFormats", usualFormats...) {
		inputs = append(inputs, a.timeFormat(n, "Parse", (*datetime.Pattern).GenerateEntireParser))
	}
	return object("ConvertTimestamp", fields{
		"Field":     a.text("field", "timestamp"),
		"Inputs":    slice(jen.Index().Qual("github.com/flumec/flumec/runtime/datetime", "ZonedParser"), inputs),
		"Output":    a.timeFormat(a.value("outputFormat", solrFormat), "Append", (*datetime.Pattern).GenerateFormatter),
		"InputZone": a.zone("inputTimezone"), "OutputZone": a.zone("outputTimezone"),
	})
}

// timeFormat returns a function that reads or writes a format. Verb begins its name.
func (a *arguments) timeFormat(n *hocon.Node, verb string, generate func(*datetime.Pattern, *jen.File, string) (jen.Code, error)) code {
	if n.Text == "unixTimeInMillis" || n.Text == "unixTimeInSeconds" {
		return fixed(runtime(verb + strings.TrimPrefix(n.Text, "unixTimeIn")))
	}
	p, err := datetime.Parse(n.Text, datetime.SimpleDateFormat)
	if err == nil {
		_, err = generate(p, jen.NewFile("trial"), "trial") // Some letters work in only one direction.
	}
	if err != nil {
		a.errorf(n.Span, "this is not a valid SimpleDateFormat pattern: %v", err)
	}
	return func(g *generator) jen.Code {
		function, _ := generate(p, g.file, g.declaration(verb)) // It worked above.
		return function
	}
}

func (a *arguments) zone(name string) jen.Code {
	n := a.value(name, "UTC")
	if n.Text == "UTC" {
		return jen.Qual("time", "UTC")
	} else if _, err := zone.Load(n.Text); err != nil {
		a.errorf(n.Span, "unknown time zone %q", n.Text).Fix("write a name such as America/Los_Angeles")
	}
	return runtime("Zone").Call(jen.Qual("github.com/flumec/flumec/runtime/value/zone", "Load").Call(jen.Lit(n.Text)))
}
