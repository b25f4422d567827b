package explain

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// label quotes text so that Mermaid reads none of it as syntax, Markdown or HTML.
func label(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ()=._-,", r) {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, "#%d;", r)
		}
	}
	return `"` + quoted.String() + `"`
}

// WriteMermaid writes the flow as a Mermaid flowchart. An optional channel has a dotted arrow.
func (a *Agent) WriteMermaid(w io.Writer) error {
	var out bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&out, "  "+format+"\n", args...) }
	out.WriteString("flowchart LR\n")
	for i, c := range a.Channels {
		line("channel%d[(%s)]", i, label(c.title()))
	}
	for i, s := range a.Sources {
		last := fmt.Sprintf("source%d", i)
		line("%s([%s])", last, label(s.title()))
		for j, interceptor := range s.Interceptors {
			next := fmt.Sprintf("source%d_%d", i, j)
			line("%s --> %s{{%s}}", last, next, label(interceptor.title()))
			last = next
		}
		for _, r := range s.Routes {
			when := ""
			if r.When != "" {
				when = "|" + label(r.When) + "|"
			}
			for _, name := range r.Required {
				line("%s -->%s channel%d", last, when, a.channelIndex(name))
			}
			for _, name := range r.Optional {
				line("%s -.->%s channel%d", last, when, a.channelIndex(name))
			}
			if len(r.Required)+len(r.Optional) == 0 {
				line("%s -->%s discarded%d[discarded]", last, when, i)
			}
		}
	}
	for i, s := range a.Sinks {
		group := ""
		if g := a.groupOf(s); g != nil {
			group = "|" + label(g.title()) + "|"
		}
		line("channel%d -->%s sink%d[%s]", a.channelIndex(s.Channel), group, i, label(s.title()))
	}
	_, err := out.WriteTo(w)
	return err
}
