package morphline

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
)

// flow is how a command leads to the next.
type flow uint8

const (
	applies  flow = iota // It changes the record, or fails.
	copies               // It does so to a copy, which a condition's branches do not see.
	repeats              // It runs the rest for each record that it makes.
	drops                // It succeeds without the rest.
	negates              // It fails if its one chain succeeds.
	branches             // Its chains are the conditions, then and else.
	tries                // Its chains are rules.
)

type command struct {
	name     string
	span     diag.Span
	flow     flow
	settings code // the runtime's value, if it has one; "host" is in scope
	chains   [][]*command
}

// commands has every command but those that hold others.
var commands = map[string]struct {
	flow     flow
	settings func(*arguments) code
}{
	"addCurrentTime":            {applies, addCurrentTime},
	"addLocalHost":              {applies, addLocalHost},
	"addValues":                 {applies, withEntries("AddValues")},
	"contains":                  {applies, withEntries("Contains")},
	"convertTimestamp":          {applies, convertTimestamp},
	"dropRecord":                {drops, func(*arguments) code { return nil }},
	"equals":                    {applies, withEntries("Equals")},
	"extractJsonPaths":          {copies, extractJSONPaths},
	"findReplace":               {applies, findReplace},
	"generateUUID":              {applies, generateUUID},
	"grok":                      {copies, grok},
	"loadSolr":                  {applies, loadSolr},
	"logDebug":                  {applies, logAt("LevelDebug")},
	"logError":                  {applies, logAt("LevelError")},
	"logInfo":                   {applies, logAt("LevelInfo")},
	"logTrace":                  {applies, logAt("LevelDebug")},
	"logWarn":                   {applies, logAt("LevelWarn")},
	"readJson":                  {repeats, readJSON},
	"readLine":                  {repeats, readLine},
	"removeFields":              {applies, removeFields},
	"sanitizeUnknownSolrFields": {applies, sanitizeUnknownSolrFields},
	"setValues":                 {applies, withEntries("SetValues")},
	"split":                     {applies, split},
	"splitKeyValue":             {applies, splitKeyValue},
	"toByteArray":               {applies, toByteArray},
	"toString":                  {applies, toString},
	"translate":                 {applies, translate},
}

func (c *compiler) chain(nodes []*hocon.Node) (chain []*command) {
	for _, n := range nodes {
		if len(n.Fields) != 1 {
			c.errorf(n.Span, "a command is an object with one key, which is its name").Fix("as in { readLine { charset : UTF-8 } }")
		} else if one := c.command(n.Fields[0]); one != nil {
			chain = append(chain, one)
		}
	}
	return chain
}

func (c *compiler) command(f hocon.Field) *command {
	names := append(slices.Sorted(maps.Keys(commands)), "if", "not", "tryRules")
	if !slices.Contains(names, f.Name) {
		c.errorf(f.Span, "the morphline command %q is not supported", f.Name).
			Fix("docs/components/morphline.md lists those that are; an interceptor in Go can do the rest").Suggest(f.Name, names)
		return nil
	}
	a, one := c.arguments(f.Name, f.Span, f.Node), &command{name: f.Name, span: f.Span}
	switch f.Name {
	case "not":
		one.flow, one.chains = negates, [][]*command{c.chain([]*hocon.Node{f.Node})}
		return one
	case "if":
		conditions := a.list("conditions")
		if len(conditions) == 0 {
			c.errorf(f.Span, "if needs conditions")
		}
		one.flow, one.chains = branches, [][]*command{c.chain(conditions), c.chain(a.list("then")), c.chain(a.list("else"))}
	case "tryRules":
		one.flow, one.settings = tries, object("TryRules", fields{
			"Catch": a.flag("catchExceptions", false), "Throw": a.flag("throwExceptionIfAllRulesFailed", true), "Copy": a.flag("copyRecords", true),
		})
		for _, n := range a.list("rules") {
			rule := c.arguments(aRule, n.Span, n)
			if chain := c.chain(rule.list("commands")); chain != nil {
				one.chains = append(one.chains, chain)
			}
			rule.finish()
		}
	default:
		one.flow, one.settings = commands[f.Name].flow, commands[f.Name].settings(a)
		if f.Name == "grok" && a.text("extract", "") == "inplace" {
			one.flow = applies
		}
	}
	a.finish()
	return one
}

func (a *arguments) charset(n *hocon.Node) jen.Code {
	entry, ok := charset.Lookup(n.Text)
	if !ok {
		a.errorf(n.Span, "unknown charset %q", n.Text).Suggest(n.Text, charset.Names())
		return nil
	}
	return entry.Code()
}

// mimeTypes returns nil if a command reads every type.
func (a *arguments) mimeTypes() jen.Code {
	var types []jen.Code
	for _, n := range a.texts("supportedMimeTypes") {
		base, _, _ := strings.Cut(n.Text, ";")
		major, minor, ok := strings.Cut(strings.TrimSpace(base), "/")
		if !ok {
			a.errorf(n.Span, "a MIME type has a slash, as in text/plain or text/*")
		}
		types = append(types, jen.Values(jen.Lit(major), jen.Lit(minor)))
	}
	if types == nil {
		return nil
	}
	return jen.Index().Index(jen.Lit(2)).String().Values(types...)
}

func readLine(a *arguments) code {
	prefix := a.value("commentPrefix", "")
	if utf8.RuneCountInString(prefix.Text) > 1 {
		a.errorf(prefix.Span, "commentPrefix must be one character")
	}
	all := fields{"MIMETypes": a.mimeTypes(), "IgnoreFirstLine": a.flag("ignoreFirstLine", false), "CommentPrefix": prefix.Text}
	if n := a.get("charset", hocon.String); n != nil {
		all["Charset"] = jen.New(a.charset(n))
	}
	return object("ReadLine", all)
}

func readJSON(a *arguments) code {
	for name, usual := range map[string]string{
		"outputClass":  "com.fasterxml.jackson.databind.JsonNode",
		"objectMapper": "com.fasterxml.jackson.databind.ObjectMapper",
		"jsonFactory":  "com.fasterxml.jackson.core.JsonFactory",
	} {
		if n := a.value(name, usual); n.Text != usual {
			a.errorf(n.Span, "%s can only be %s, since a compiled morphline cannot load Java classes", name, usual)
		}
	}
	return object("ReadJSON", fields{"MIMETypes": a.mimeTypes()})
}

func extractJSONPaths(a *arguments) code {
	var paths []code
	for _, f := range a.entries(a.need("paths", hocon.Object)) {
		if a.is("a path", f.Node, hocon.String) && strings.Contains(f.Text, "//") {
			a.errorf(f.Node.Span, "a path cannot search at any depth with //")
		}
		var steps []string
		for step := range strings.SplitSeq(strings.Trim(strings.TrimSpace(f.Text), "/"), "/") {
			if key, each := strings.CutSuffix(strings.TrimSpace(step), "[]"); !each {
				steps = append(steps, key)
			} else if key != "" {
				steps = append(steps, key, "[]")
			} else {
				steps = append(steps, "[]")
			}
		}
		paths = append(paths, fields{"Field": f.Name, "Steps": stringSlice(steps)}.code)
	}
	return object("ExtractJSONPaths", fields{"Paths": slice(jen.Index().Add(runtime("Path")), paths), "Flatten": a.flag("flatten", true)})
}

func stringSlice(texts []string) jen.Code {
	return jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, text := range texts {
			g.Lit(text)
		}
	})
}

func (a *arguments) target(field string) jen.Code {
	return runtime("Target").Add(fields{"Field": a.text("field", field), "Preserve": a.flag("preserveExisting", true)}.code(nil))
}

func addCurrentTime(a *arguments) code {
	return object("AddCurrentTime", fields{"Target": a.target("timestamp")})
}

func addLocalHost(a *arguments) code {
	return object("AddLocalHost", fields{"Target": a.target("host"), "UseIP": a.flag("useIP", true)})
}

func generateUUID(a *arguments) code {
	a.choice("type", "secure", "nonSecure") // The secure kind is quick enough for both.
	return object("GenerateUUID", fields{"Target": a.target("id"), "Prefix": a.text("prefix", "")})
}

func toString(a *arguments) code {
	return object("ToString", fields{"Field": a.required("field"), "Trim": a.flag("trim", false)})
}

func toByteArray(a *arguments) code {
	return object("ToByteArray", fields{"Field": a.required("field"), "Charset": a.charset(a.value("charset", "UTF-8"))})
}
