package morphline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
	"github.com/flumec/flumec/compiler/internal/regex"
	rtregex "github.com/flumec/flumec/runtime/regex"
)

func (p *pattern) code(use regex.Use) code {
	return func(g *generator) jen.Code { return p.Generate(g.file, g.declaration("Regex"), use) }
}

func grok(a *arguments) code {
	d, substrings := a.dictionary(), a.flag("findSubstrings", false)
	extract := a.text("extract", "") == "inplace" || a.flag("extract", true)
	var expressions []code
	for _, f := range a.entries(a.get("expressions", hocon.Object)) {
		if !a.is("an expression", f.Node, hocon.String) {
			continue
		}
		p := d.compile(f.Node, !substrings)
		all := fields{"Field": f.Name, "Pattern": p.code(regex.Search)}
		if p != nil && p.names != nil && extract {
			var groups []code
			for n, name := range p.names {
				groups = append(groups, fixed(jen.Values(jen.Id("Number").Op(":").Lit(p.number(n)), jen.Id("Field").Op(":").Lit(name))))
			}
			all["Groups"] = slice(jen.Index().Add(runtime("Group")), groups)
		}
		expressions = append(expressions, all.code)
	}
	required := a.choice("numRequiredMatches", "atLeastOnce", "once", "all")
	return object("Grok", fields{
		"Expressions": slice(jen.Index().Add(runtime("GrokExpression")), expressions),
		"Once":        required == "once", "All": required == "all",
		"FindSubstrings": substrings, "AddEmptyStrings": a.flag("addEmptyStrings", false),
	})
}

// searcher reads text that isRegex may make a pattern. If it does not, p is nil.
func (a *arguments) searcher(name string, n *hocon.Node) (searcher code, p *pattern) {
	if d := a.dictionary(); a.flag("isRegex", false) {
		p = d.compile(n, false)
		return p.code(regex.Search), p
	} else if n.Text == "" && n.Kind != hocon.Null {
		a.errorf(n.Span, "%s must not be empty", name)
	}
	return fixed(runtime("Literal").Call(jen.Lit(n.Text))), nil
}

func split(a *arguments) code {
	separator, _ := a.searcher("separator", a.need("separator", hocon.String))
	all := fields{
		"Input": a.required("inputField"), "Separator": separator, "Output": a.text("outputField", ""),
		"Limit": a.number("limit"), "Trim": a.flag("trim", true), "AddEmptyStrings": a.flag("addEmptyStrings", false),
	}
	var columns []string
	for _, n := range a.texts("outputFields") {
		columns = append(columns, n.Text)
	}
	if (columns == nil) == (all["Output"] == "") {
		a.errorf(a.span, "split needs either outputField or outputFields")
	} else if columns != nil {
		all["Columns"] = stringSlice(columns)
	}
	return object("Split", all)
}

func splitKeyValue(a *arguments) code {
	separator, _ := a.searcher("separator", a.value("separator", "="))
	return object("SplitKeyValue", fields{
		"Input": a.required("inputField"), "Prefix": a.text("outputFieldPrefix", ""), "Separator": separator,
		"Trim": a.flag("trim", true), "AddEmptyStrings": a.flag("addEmptyStrings", false),
	})
}

var namedGroup = regexp.MustCompile(`(?s)\\.|\$\{[^}]*\}`)

func findReplace(a *arguments) code {
	searcher, p := a.searcher("pattern", a.need("pattern", hocon.String))
	n := a.need("replacement", hocon.String)
	var with rtregex.Replacement
	if p != nil {
		var err error
		with, err = p.ParseReplacement(namedGroup.ReplaceAllStringFunc(n.Text, func(s string) string {
			if at := slices.Index(p.names, s[2:max(len(s)-1, 2)]); s[0] == '$' && at >= 0 {
				return fmt.Sprintf("${g%d}", at)
			}
			return s
		}))
		if bad, ok := errors.AsType[*regex.Error](err); ok {
			a.errorf(n.Span, "replacement: %s", bad.Msg)
		}
	} else if n.Text != "" {
		with = rtregex.Replacement{{Text: n.Text}}
	}
	all := fields{"Field": a.required("field"), "Pattern": searcher, "Replacement": regex.ReplacementCode(with)}
	if a.flag("replaceFirst", false) {
		all["Pattern"] = code(func(g *generator) jen.Code { return runtime("First").Call(searcher(g)) })
	}
	return object("FindReplace", all)
}

func removeFields(a *arguments) code {
	a.accept("cacheCapacity")
	return object("RemoveFields", fields{"Blacklist": a.names(a.texts("blacklist", "*")), "Whitelist": a.names(a.texts("whitelist"))})
}

func (a *arguments) names(list []*hocon.Node) code {
	var (
		literals []string
		patterns []code
	)
	all := fields{}
	for _, n := range list {
		switch kind, text, typed := strings.Cut(n.Text, ":"); {
		case n.Text == "*" || n.Text == "glob:*" || n.Text == "regex:.*":
			all["All"] = true
		case typed && kind == "literal":
			literals = append(literals, text)
			all["Literals"] = stringSlice(literals)
		case typed && (kind == "regex" || kind == "glob"):
			if kind == "glob" {
				text = globToRegex(text)
			}
			patterns = append(patterns, a.parse(text, n.Span, false).code(regex.Whole))
			all["Patterns"] = slice(jen.Index().Qual("github.com/flumec/flumec/runtime/regex", "Matcher"), patterns)
		default:
			a.errorf(n.Span, "a name here begins with literal:, glob: or regex:").Fix("write %q", "literal:"+n.Text)
		}
	}
	return func(g *generator) jen.Code { return runtime("Names").Add(all.code(g)) }
}

var globToken = regexp.MustCompile(`(?s)\\.|\[[^]]*\]|.`)

func globToRegex(glob string) string {
	braces := 0
	return globToken.ReplaceAllStringFunc(glob, func(s string) string {
		switch {
		case s == "*":
			return ".*"
		case s == "?":
			return "."
		case s == "{":
			braces++
			return "(?:"
		case s == "," && braces > 0:
			return "|"
		case s == "}" && braces > 0:
			braces--
			return ")"
		case strings.HasPrefix(s, "[!"):
			return "[^" + s[2:]
		case s[0] == '[' || s[0] == '\\':
			return s
		}
		return regexp.QuoteMeta(s)
	})
}
