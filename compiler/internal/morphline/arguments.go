package morphline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline/hocon"
)

// maxWork bounds the commands and values of a morphline, which substitutions can multiply.
const maxWork = 20_000

const aRule = "a rule"

// arguments reads the parameters of one command. After an error, each method returns something usable.
type arguments struct {
	*compiler
	owner string
	span  diag.Span
	node  *hocon.Node
	known []string
}

func (c *compiler) arguments(owner string, at diag.Span, n *hocon.Node) *arguments {
	if n.Kind != hocon.Object {
		c.errorf(n.Span, "%s needs an object in { }, not %s", owner, n.Kind)
	}
	return &arguments{compiler: c, owner: owner, span: at, node: n}
}

// afford counts n more commands or values, and reports whether they are within the limit.
func (c *compiler) afford(at diag.Span, n int) bool {
	if c.work <= maxWork && c.work+n > maxWork {
		c.errorf(at, "the morphline has more than %d commands and values", maxWork)
	}
	c.work += n
	return c.work <= maxWork
}

// accept allows parameters that have no effect here.
func (a *arguments) accept(names ...string) { a.known = append(a.known, names...) }

// finish reports the parameters that nothing read. They are errors where they are in Kite.
func (a *arguments) finish() {
	for _, f := range a.node.Fields {
		switch {
		case slices.Contains(a.known, f.Name):
		case a.owner == "dropRecord" || a.owner == aRule:
			a.log.Warnf(diag.UnknownKey, f.Span, "%s has no parameter %q, so it is not used", a.owner, f.Name).Suggest(f.Name, a.known)
		default:
			a.errorf(f.Span, "%s has no parameter %q", a.owner, f.Name).Suggest(f.Name, a.known)
		}
	}
}

// get returns a parameter that is an object, a list or, for String, any plain value. It is nil if absent.
func (a *arguments) get(name string, kind hocon.Kind) *hocon.Node {
	a.accept(name)
	if n := a.node.Get(name); n != nil && n.Kind != hocon.Null && a.is(name, n, kind) {
		return n
	}
	return nil
}

func (a *arguments) is(name string, n *hocon.Node, kind hocon.Kind) bool {
	ok := min(n.Kind, hocon.String) == kind && n.Kind != hocon.Null
	if !ok {
		a.errorf(n.Span, "%s must be %s, not %s", name, kind, n.Kind)
	}
	return ok
}

func (a *arguments) need(name string, kind hocon.Kind) *hocon.Node {
	if n := a.node.Get(name); (n == nil || n.Kind == hocon.Null) && a.node.Kind == hocon.Object {
		a.errorf(a.span, "%s needs the parameter %s", a.owner, name)
	}
	return cmp.Or(a.get(name, kind), &hocon.Node{Kind: hocon.Null, Span: a.span})
}

func (a *arguments) required(name string) string { return a.need(name, hocon.String).Text }

// value returns a plain parameter or its default.
func (a *arguments) value(name, absent string) *hocon.Node {
	return cmp.Or(a.get(name, hocon.String), &hocon.Node{Kind: hocon.String, Span: a.span, Text: absent})
}

func (a *arguments) text(name, absent string) string { return a.value(name, absent).Text }

func (a *arguments) choice(name string, choices ...string) string {
	n := a.value(name, choices[0])
	if !slices.Contains(choices, n.Text) {
		a.errorf(n.Span, "%s must be one of %s", name, strings.Join(choices, ", ")).Suggest(n.Text, choices)
	}
	return n.Text
}

func (a *arguments) flag(name string, absent bool) bool {
	n := a.value(name, strconv.FormatBool(absent))
	at := slices.Index([]string{"true", "yes", "on", "false", "no", "off"}, strings.ToLower(n.Text))
	if at < 0 {
		a.errorf(n.Span, "%s must be true or false", name)
	}
	return at >= 0 && at < 3
}

func (a *arguments) number(name string) int {
	n := a.value(name, "0")
	value, err := strconv.ParseInt(n.Text, 10, 32)
	if err != nil {
		a.errorf(n.Span, "%s must be a whole number", name)
	}
	return int(value)
}

func (a *arguments) list(name string) []*hocon.Node {
	if n := a.get(name, hocon.List); n != nil && a.afford(n.Span, len(n.Items)) {
		return n.Items
	}
	return nil
}

// texts returns a list of plain values or its default.
func (a *arguments) texts(name string, absent ...string) (all []*hocon.Node) {
	if a.node.Get(name) == nil {
		for _, text := range absent {
			all = append(all, &hocon.Node{Kind: hocon.String, Span: a.span, Text: text})
		}
	}
	for _, n := range a.list(name) {
		if a.is("each item of "+name, n, hocon.String) {
			all = append(all, n)
		}
	}
	return all
}

// entries returns the values within an object, named by their paths. Kite keeps
// them in a HashMap, and files come to depend on its order, so this is that order.
func (c *compiler) entries(object *hocon.Node) []hocon.Field {
	var (
		all  []hocon.Field
		walk func(prefix string, n *hocon.Node)
	)
	walk = func(prefix string, n *hocon.Node) {
		for _, f := range n.Fields {
			if f.Name = prefix + f.Name; !c.afford(f.Span, 1+len(f.Items)) {
				return
			} else if f.Kind == hocon.Object {
				walk(f.Name+".", f.Node)
			} else if f.Kind != hocon.Null {
				all = append(all, f)
			}
		}
	}
	if object != nil {
		walk("", object)
	}
	size := uint32(16)
	for len(all) > int(size/4*3) {
		size *= 2
	}
	bucket := func(name string) uint32 {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(name)) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % size
	}
	slices.SortStableFunc(all, func(a, b hocon.Field) int { return cmp.Compare(bucket(a.Name), bucket(b.Name)) })
	return all
}
