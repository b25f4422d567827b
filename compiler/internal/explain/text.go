package explain

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// printable keeps a file's text from moving the cursor or starting a line.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func (c Component) title() string {
	if c.Name == "" {
		return c.Type
	}
	return c.Name + " (" + c.Type + ")"
}

func (p Path) title() string {
	steps := slices.DeleteFunc([]string{p.Source, p.Channel, strings.Join(p.Sinks, ", ")}, func(s string) bool { return s == "" })
	return strings.Join(steps, " -> ")
}

// WriteText writes the description for a terminal.
func (a *Agent) WriteText(w io.Writer) error {
	var out bytes.Buffer
	fmt.Fprintf(&out, "Agent %s\n\nFlow\n", printable(a.Name))
	for _, tree := range a.flow() {
		tree.draw(&out, "  ", "  ")
	}

	if a.Java != nil {
		fmt.Fprintf(&out, "\nIn Java %d or later\n", a.Java.Version)
		for _, c := range a.Java.Classes {
			fmt.Fprintf(&out, "  %s\n", printable(fmt.Sprintf("%s: the %s %s, from %s", c.Key, c.Kind, c.Name, c.Jar)))
		}
	}

	fmt.Fprint(&out, "\nGuarantees\n")
	for _, p := range a.Paths {
		fmt.Fprintf(&out, "  %s: %s\n", printable(p.title()), p.Guarantee)
		for _, condition := range p.Provided {
			fmt.Fprintf(&out, "    provided that %s\n", printable(condition))
		}
		if p.Raise != "" {
			fmt.Fprintf(&out, "    to raise it, %s\n", printable(p.Raise))
		}
	}

	fmt.Fprint(&out, "\nWhere events could be lost\n")
	for _, p := range a.Paths {
		fmt.Fprintf(&out, "  %s\n", printable(p.title()))
		for _, r := range p.Risks {
			fmt.Fprintf(&out, "    %s\n", printable(r.At+": "+r.Text))
		}
		if len(p.Risks) == 0 {
			fmt.Fprint(&out, "    nowhere, short of a lost disk\n")
		}
	}

	fmt.Fprint(&out, "\nSettings\n")
	for _, f := range a.Filters {
		f.list(&out, "config filter")
	}
	for _, s := range a.Sources {
		s.list(&out, "source")
		for _, i := range s.Interceptors {
			i.list(&out, s.Name+"'s interceptor")
		}
		if len(s.Selector.Settings) > 0 {
			s.Selector.list(&out, s.Name+"'s selector")
		}
	}
	for _, c := range a.Channels {
		c.list(&out, "channel")
	}
	for _, s := range a.Sinks {
		s.list(&out, "sink")
	}
	for _, g := range a.Groups {
		g.list(&out, "sink group")
	}
	_, err := out.WriteTo(w)
	return err
}

func (c Component) list(out *bytes.Buffer, kind string) {
	fmt.Fprintf(out, "  %s\n", printable(kind+" "+c.title()))
	for _, s := range c.Settings {
		value := strings.TrimSuffix(printable(s.Value)+" "+s.Unit, " ")
		if s.Late {
			value += " (read at start)"
		}
		fmt.Fprintf(out, "    %-56s  %s\n", printable(s.Key)+" = "+value, printable(s.Origin))
	}
}

// node is a line of the flow, and what it leads to.
type node struct {
	text string
	next []node
}

func (n node) draw(out *bytes.Buffer, first, rest string) {
	fmt.Fprintf(out, "%s%s\n", first, printable(n.text))
	for i, child := range n.next {
		if i < len(n.next)-1 {
			child.draw(out, rest+"├─ ", rest+"│  ")
		} else {
			child.draw(out, rest+"└─ ", rest+"   ")
		}
	}
}

// flow returns a tree for each source, and for each channel that none feeds.
func (a *Agent) flow() (trees []node) {
	for _, s := range a.Sources {
		var steps []node
		for _, r := range s.Routes {
			var channels []node
			for _, name := range r.Required {
				channels = append(channels, a.channelNode("channel ", name))
			}
			for _, name := range r.Optional {
				channels = append(channels, a.channelNode("optional channel ", name))
			}
			if len(channels) == 0 {
				channels = []node{{text: "discarded"}}
			}
			if r.When != "" {
				channels = []node{{r.When, channels}}
			}
			steps = append(steps, channels...)
		}
		if len(s.Interceptors) > 0 {
			var titles []string
			for _, i := range s.Interceptors {
				titles = append(titles, i.title())
			}
			steps = []node{{"through " + strings.Join(titles, ", "), steps}}
		}
		trees = append(trees, node{"source " + s.title(), steps})
	}
	for _, p := range a.Paths {
		if p.Source == "" {
			trees = append(trees, a.channelNode("channel ", p.Channel))
		}
	}
	return trees
}

func (a *Agent) channelNode(kind, name string) node {
	n := node{text: kind + a.Channels[a.channelIndex(name)].title()}
	for _, s := range a.Sinks {
		if s.Channel != name {
			continue
		}
		text := "sink " + s.title()
		if g := a.groupOf(s); g != nil {
			text += ", in group " + g.title()
		}
		n.next = append(n.next, node{text: text})
	}
	return n
}

func (a *Agent) channelIndex(name string) int {
	return slices.IndexFunc(a.Channels, func(c Component) bool { return c.Name == name })
}

func (a *Agent) groupOf(s Sink) *Group {
	for i, g := range a.Groups {
		if slices.Contains(g.Sinks, s.Name) {
			return &a.Groups[i]
		}
	}
	return nil
}
