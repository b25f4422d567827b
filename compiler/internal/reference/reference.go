// Package reference describes components to users, from their Config structs.
package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/spec"
)

var mainKinds = []string{spec.Source, spec.Channel, spec.Sink, spec.Interceptor, spec.Selector, spec.Processor, spec.ConfigFilter}

func sorted(components []*spec.Component) []*spec.Component {
	rank := func(c *spec.Component) uint { return uint(slices.Index(mainKinds, c.Kind)) } // Other kinds come last.
	return slices.SortedFunc(slices.Values(components), func(a, b *spec.Component) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.PackageName, b.PackageName))
	})
}

// about returns a component's description without the words that Go's style puts first.
func about(c *spec.Component) string {
	text := strings.TrimPrefix(c.Doc, "Config describes ")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// key is one row of a component's table.
type key struct {
	name, fallback, text string
}

func keysOf(c *spec.Component) ([]key, error) {
	config, err := c.Config()
	if err != nil {
		return nil, err
	}
	keys := fieldKeys(config, "", "")
	for _, rule := range c.Rules {
		verdict := map[spec.Action]string{spec.Ignore: "Accepted, and not needed", spec.Warn: "Not honoured, with a warning", spec.Refuse: "An error"}
		keys = append(keys, key{name: strings.Join(rule.Keys, ", "), text: verdict[rule.Action] + ": " + strings.TrimSuffix(rule.Why, ".") + "."})
	}
	return keys, nil
}

var placeholders = strings.NewReplacer("$", "NAME", "*", "KEY")

// fieldKeys lists a struct's keys. In an element, matched is the key that made it.
func fieldKeys(s *spec.Struct, prefix, matched string) (keys []key) {
	for _, f := range s.Fields {
		names := slices.Clone(f.Keys)
		for i := range names {
			names[i] = placeholders.Replace(prefix + names[i])
		}
		switch {
		case f.Type == spec.Inline:
			keys = append(keys, fieldKeys(f.Struct, prefix+f.KeyPrefix(), matched)...)
		case f.Type == spec.Elements && strings.HasSuffix(f.Keys[0], "*"):
			inner := fieldKeys(f.Struct, prefix, names[0])
			for i := range inner {
				inner[i].text = cmp.Or(inner[i].text, f.Doc)
			}
			keys = append(keys, inner...)
		case f.Has(spec.ElementValue):
			keys = append(keys, describe(f, []string{matched}))
		case len(names) > 0:
			if keys = append(keys, describe(f, names)); f.Type == spec.Elements {
				keys = append(keys, fieldKeys(f.Struct, prefix, "")...)
			}
		}
	}
	return keys
}

func describe(f *spec.Field, names []string) key {
	k := key{name: names[0], fallback: f.Default, text: f.Doc}
	if f.Has(spec.Required) {
		k.fallback = "required"
	}
	if f.Default != "" && f.Unit != "" {
		k.fallback += " " + f.Unit
	} else if f.Unit != "" {
		k.text += " In " + f.Unit + "."
	}
	if len(f.OneOf) > 0 {
		k.text += " One of " + strings.Join(f.OneOf, ", ") + "."
	}
	if f.HasRange {
		k.text += fmt.Sprintf(" From %d to %d.", f.Min, f.Max)
	}
	if f.Type == spec.Nested && f.Fixed == "" {
		k.text += " See the types of " + f.Kind + "."
	}
	if len(names) > 1 {
		k.text += " Also spelt " + strings.Join(names[1:], ", ") + "."
	}
	k.text = strings.TrimSpace(k.text)
	return k
}

// List returns a line for each component.
func List(catalog *spec.Catalog) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, c := range sorted(catalog.Components) {
		fmt.Fprintf(table, "%s\t%s\n", c.Kind, c.Name())
	}
	_ = table.Flush() // A Builder does not fail.
	return out.String()
}

// Text describes components for a terminal.
func Text(components []*spec.Component) (string, error) {
	var out strings.Builder
	for i, c := range sorted(components) {
		keys, err := keysOf(c)
		if err != nil {
			return "", err
		}
		if i > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "%s %s\n\n%s", c.Kind, strings.Join(c.Names, " or "), wrap(about(c), ""))
		for _, k := range keys {
			if k.fallback != "" {
				k.name += " (" + k.fallback + ")"
			}
			fmt.Fprintf(&out, "\n  %s\n%s", k.name, wrap(k.text, "      "))
		}
	}
	return out.String(), nil
}

func wrap(text, indent string) (wrapped string) {
	const width = 80
	line := indent
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) > width && line != indent {
			wrapped, line = wrapped+strings.TrimRight(line, " ")+"\n", indent
		}
		line += word + " "
	}
	return wrapped + strings.TrimRight(line, " ") + "\n"
}

var markdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`)

// Markdown returns the page on all components and warnings.
func Markdown(catalog *spec.Catalog) (string, error) {
	var out strings.Builder
	out.WriteString("<!-- Written by `make generate` from each component's Config. -->\n\n# Reference\n\n" +
		"Every type and key, as `flumec components TYPE` prints them. An alias may be in any case.\n")
	writeStatus(&out, catalog)
	kind := ""
	for _, c := range sorted(catalog.Components) {
		keys, err := keysOf(c)
		if err != nil {
			return "", err
		}
		if c.Kind != kind {
			kind = c.Kind
			fmt.Fprintf(&out, "\n## Types of %s\n", kind)
		}
		fmt.Fprintf(&out, "\n### %s %s\n\n`%s`\n\n%s\n", c.PackageName, kind, strings.Join(c.Names, "` or `"), markdown.Replace(about(c)))
		if len(keys) > 0 {
			out.WriteString("\n| Key | Default | Meaning |\n| --- | --- | --- |\n")
		}
		for _, k := range keys {
			fmt.Fprintf(&out, "| `%s` | %s | %s |\n", strings.ReplaceAll(k.name, ", ", "`, `"), markdown.Replace(k.fallback), markdown.Replace(k.text))
		}
	}
	out.WriteString("\n## Warnings\n\n| Name | About |\n| --- | --- |\n")
	for _, name := range slices.Sorted(maps.Keys(diag.Warnings)) {
		fmt.Fprintf(&out, "| `%s` | %s |\n", name, markdown.Replace(diag.Warnings[name]))
	}
	return out.String(), nil
}

// writeStatus lists every component that ships with Flume.
func writeStatus(out *strings.Builder, catalog *spec.Catalog) {
	out.WriteString("\n## Flume's components\n\n| Kind | Type | Status |\n| --- | --- | --- |\n")
	for _, stock := range spec.AllStock {
		status := "Refused: " + markdown.Replace(stock.Refusal)
		if c := catalog.Find(stock.Kind, stock.Names[0]); c != nil {
			status = fmt.Sprintf("[Supported](#%s-%s)", c.PackageName, c.Kind)
		}
		fmt.Fprintf(out, "| %s | `%s` | %s |\n", stock.Kind, stock.Names[0], status)
	}
}
