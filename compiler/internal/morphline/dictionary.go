package morphline

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
	"github.com/flumec/flumec/compiler/internal/regex"
)

// maxExpansion stops a dictionary that multiplies itself. The limit on a pattern is lower.
const maxExpansion = 64 << 10

// dictionary is the named patterns that one command may use.
type dictionary struct {
	*compiler
	entries    map[string]*definition
	incomplete bool // A file could not be read, which explains any missing name.
}

type definition struct {
	text      string
	span      diag.Span
	expanding bool
	done, ok  bool // Once done, text is expanded.
}

func (a *arguments) dictionary() *dictionary {
	d := &dictionary{compiler: a.compiler, entries: map[string]*definition{}}
	for _, n := range append(a.texts("dictionaryResources"), a.texts("dictionaryFiles")...) {
		files, err := a.files.openAll(n.Text, n.Span.File)
		if err != nil {
			a.errorf(n.Span, "cannot read the dictionary: %v", err).Fix("it is compiled into the agent: copy it beside this file")
			d.incomplete = true
		}
		for _, file := range files {
			if err != nil || !a.afford(n.Span, len(file.Text)>>10) { // Each command reads it anew.
				break
			}
			for line := 1; line <= file.Lines(); line++ {
				d.define(file.Line(line).Text(), file.Line(line))
			}
		}
	}
	inline, searched := a.value("dictionaryString", ""), 0
	for line := range strings.Lines(inline.Text) {
		at, line := inline.Span, strings.TrimSpace(line)
		if i := strings.Index(at.Text()[searched:], line); i >= 0 {
			at.Start += searched + i
			at.End, searched = at.Start+len(line), searched+i+len(line)
		}
		d.define(line, at)
	}
	return d
}

func (d *dictionary) define(line string, at diag.Span) {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
		return
	} else if end := strings.IndexAny(line, " \t"); end > 0 {
		d.entries[line[:end]] = &definition{text: strings.TrimSpace(line[end:]), span: at}
		return
	}
	d.errorf(at, "a line of a dictionary is a name, a space and a pattern")
}

// As in %{NAME}, %{NAME:field} and %{NAME:field:type}, whose type Kite ignores.
var reference = regexp.MustCompile(`%\{([^:}]*)(?::([^:}]*))?[^}]*\}`)

// expand replaces the references in text. If it is not ok, it has said why.
func (d *dictionary) expand(text string, at diag.Span) (expanded string, ok bool) {
	size, ok := len(text), true
	expanded = reference.ReplaceAllStringFunc(text, func(s string) string {
		m := reference.FindStringSubmatch(s)
		entry := d.lookUp(m[1], at)
		if ok = ok && entry != nil && entry.ok; !ok {
			return ""
		}
		if size += len(entry.text); size > maxExpansion {
			d.errorf(at, "this expands to more than %d bytes", maxExpansion)
			ok = false
		}
		if m[2] != "" {
			return "(?<" + m[2] + ">" + entry.text + ")"
		}
		return entry.text
	})
	return expanded, ok
}

func (d *dictionary) lookUp(name string, at diag.Span) *definition {
	entry := d.entries[name]
	switch {
	case entry == nil && d.incomplete:
	case entry == nil:
		d.errorf(at, "no dictionary of this command defines %s", name).
			Fix("Kite has no built-in patterns: name a file in dictionaryFiles").Suggest(name, slices.Sorted(maps.Keys(d.entries)))
	case entry.expanding:
		d.errorf(at, "%s is defined by itself", name)
	case !entry.done && d.afford(at, 1):
		entry.expanding = true
		text, ok := d.expand(entry.text, entry.span)
		entry.text, entry.ok = text, ok && d.parse(text, entry.span, false) != nil
		entry.expanding, entry.done = false, true
	}
	return entry
}

// pattern is a regular expression whose groups may have any name, and share one.
type pattern struct {
	*regex.Pattern
	names []string // The nth is that of the group called "g" and n.
}

func (p *pattern) number(n int) int { return p.GroupNames()[fmt.Sprint("g", n)] }

// compile returns nil after an error.
func (d *dictionary) compile(n *hocon.Node, whole bool) *pattern {
	if text, ok := d.expand(n.Text, n.Span); ok {
		return d.parse(text, n.Span, whole)
	}
	return nil
}

var token = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\k<([^>]+)>|\\.|\[\^?\]?|\]|\(\?<([^=!>\]][^>\]]*)>`)

func (c *compiler) parse(text string, at diag.Span, whole bool) *pattern {
	p, classes := &pattern{}, 0
	text = token.ReplaceAllStringFunc(text, func(s string) string {
		switch m := token.FindStringSubmatch(s); {
		case s[0] == '[':
			classes++
		case s[0] == ']':
			classes = max(classes-1, 0)
		case classes == 0 && m[1] != "":
			return fmt.Sprintf(`\k<g%d>`, slices.Index(p.names, m[1]))
		case classes == 0 && m[2] != "":
			p.names = append(p.names, m[2])
			return fmt.Sprintf("(?<g%d>", len(p.names)-1)
		}
		return s
	})
	var err error
	if p.Pattern, err = regex.Parse(text); err == nil && whole {
		p.Pattern, err = regex.Parse(`\A(?:` + text + `)\z`)
	}
	if bad, ok := errors.AsType[*regex.Error](err); ok {
		c.errorf(at, "this is not a valid regular expression: %s", bad.Msg)
		return nil
	}
	return p
}
