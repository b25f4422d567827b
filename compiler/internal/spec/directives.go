package spec

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
)

const directivePrefix = "//flumec:"

// looksLikeDirective also matches one with a space or a capital letter too many.
var looksLikeDirective = regexp.MustCompile(`(?i)^//\s*flumec:\s*\w+(\s|$)`)

// directive is a comment of the form "//flumec:VERB WORD... [if Field=value] [-- why]".
type directive struct {
	words     []string
	condition Condition
	why       string
}

// verb is one kind of directive.
type verb struct {
	usage       string
	kinds       []string // of the components that may have it; none means all
	conditional bool
	// apply reports whether the directive has the right form.
	apply func(*Component, directive) bool
}

const promiseUsage = "[if Field=value] [-- PROVIDED THAT]"

var verbs = map[string]verb{
	"component":   {usage: "KIND NAME...", apply: (*Component).addNames},
	"ignore":      {usage: "KEY... -- WHY", apply: addRule(Ignore)},
	"warn":        {usage: "KEY... -- WHY", apply: addRule(Warn)},
	"refuse":      {usage: "KEY... -- WHY", apply: addRule(Refuse)},
	"sets":        {usage: "HEADER...", apply: (*Component).addHeaders},
	"zone":        {apply: setFlag(func(c *Component) { c.Zone = true })},
	"loses":       {usage: "[if Field=value] -- HOW, or //flumec:loses nothing", conditional: true, apply: (*Component).addLoss},
	"rereads":     {usage: "[if Field=value]", kinds: []string{Source}, conditional: true, apply: (*Component).addRereads},
	"singly":      {usage: "[if Field=value]", kinds: []string{Source}, conditional: true, apply: (*Component).addSingly},
	"listens":     {usage: "tcp|udp PortField [HostField]", kinds: []string{Source}, apply: (*Component).addListener},
	"volatile":    {usage: "-- WHAT A CRASH LOSES", kinds: []string{Channel}, apply: (*Component).setVolatile},
	"stores":      {kinds: []string{Channel}, apply: setFlag(func(c *Component) { c.Stores = true })},
	"shared":      {kinds: []string{Channel}, apply: setFlag(func(c *Component) { c.Shared = true })},
	"local":       {usage: "[if Field=value]", kinds: []string{Sink}, conditional: true, apply: (*Component).addLocal},
	"varies":      {usage: "[HEADER | field=Field | body]...", kinds: []string{Source, Interceptor}, apply: (*Component).addVariation},
	"claims":      {usage: promiseUsage, kinds: []string{Source, Sink}, conditional: true, apply: addPromise(func(c *Component) *[]Promise { return &c.Claims })},
	"exact":       {usage: promiseUsage, kinds: []string{Channel}, conditional: true, apply: addPromise(func(c *Component) *[]Promise { return &c.Exact })},
	"undoes":      {usage: promiseUsage, kinds: []string{Sink}, conditional: true, apply: addPromise(func(c *Component) *[]Promise { return &c.Undoes })},
	"destination": {usage: "NOUN Field [role=Field...], with the roles file, zone, round, unit, every, header and override", kinds: []string{Sink, Channel}, apply: (*Component).setDestination},
}

// unknown returns the error for a word that is none of the known ones.
func unknown(noun, word string, known []string) error {
	if nearest, found := diag.Nearest(word, known); found {
		return fmt.Errorf("unknown %s %q; did you mean %q?", noun, word, nearest)
	}
	return fmt.Errorf("unknown %s %q; the choices are %s", noun, word, strings.Join(known, ", "))
}

// readDirectives reads the doc comment of the file's Config.
func (c *Component) readDirectives(fset *token.FileSet, file *ast.File) error {
	var doc *ast.CommentGroup
	for _, d := range typeDecls(file) {
		if d.spec.Name.Name == "Config" {
			doc = d.doc
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if group != doc && strings.HasPrefix(comment.Text, directivePrefix) {
				return fmt.Errorf("%s: directives belong in the doc comment of a type called Config, with no empty line between", fset.Position(comment.Pos()))
			}
		}
	}
	if doc == nil {
		return fmt.Errorf("%s: no type called Config has the directive //flumec:component", fset.Position(file.Pos()))
	}
	c.Doc = oneLine(doc)

	// The kind decides which other directives are allowed, so it is read first.
	for _, wantKind := range []bool{true, false} {
		for _, comment := range doc.List {
			isKind := strings.HasPrefix(comment.Text, directivePrefix+"component ")
			if isKind != wantKind {
				continue
			}
			if err := c.readDirective(comment.Text); err != nil {
				return fmt.Errorf("%s: %w", fset.Position(comment.Pos()), err)
			}
		}
	}
	if err := c.checkNames(); err != nil {
		return fmt.Errorf("%s: %w", fset.Position(doc.Pos()), err)
	}
	return nil
}

func (c *Component) readDirective(comment string) error {
	text, isDirective := strings.CutPrefix(comment, directivePrefix)
	if !isDirective || strings.HasPrefix(text, " ") {
		if looksLikeDirective.MatchString(comment) {
			return fmt.Errorf("a directive begins %s, in lower case and with no space", directivePrefix+"WORD")
		}
		return nil
	}

	text, why, _ := strings.Cut(text, " -- ")
	name, rest, _ := strings.Cut(text, " ")
	v, known := verbs[name]
	if !known {
		return unknown("directive", name, slices.Sorted(maps.Keys(verbs)))
	}
	if v.kinds != nil && !slices.Contains(v.kinds, c.Kind) {
		return fmt.Errorf("only a %s can have the directive %s", strings.Join(v.kinds, " or a "), name)
	}

	d := directive{words: strings.Fields(rest), why: why}
	if v.conditional && len(d.words) == 2 && d.words[0] == "if" {
		field, value, _ := strings.Cut(d.words[1], "=")
		if field != "" && value != "" {
			d.condition = Condition{Field: field, Value: value}
			d.words = nil
		}
	}
	if !v.apply(c, d) {
		return fmt.Errorf("write %s", strings.TrimSpace(directivePrefix+name+" "+v.usage))
	}
	return nil
}

func (c *Component) checkNames() error {
	if c.IsPlugin() {
		// A plug-in goes by its import path alone, and so never hides a stock type.
		c.Names = []string{c.Path}
		if c.Kind == Channel || c.Kind == Processor {
			return fmt.Errorf("a plug-in cannot be a %s", c.Kind)
		}
	}
	if c.Kind == "" || len(c.Names) == 0 {
		return errors.New("Config needs //flumec:component KIND NAME")
	}
	return nil
}

func (c *Component) addNames(d directive) bool {
	if len(d.words) == 0 {
		return false
	}
	c.Kind = d.words[0]
	c.Names = append(c.Names, d.words[1:]...)
	return true
}

func addRule(action Action) func(*Component, directive) bool {
	return func(c *Component, d directive) bool {
		c.Rules = append(c.Rules, Rule{Action: action, Keys: d.words, Why: d.why})
		return d.why != ""
	}
}

func setFlag(set func(*Component)) func(*Component, directive) bool {
	return func(c *Component, d directive) bool {
		set(c)
		return len(d.words) == 0
	}
}

func (c *Component) addHeaders(d directive) bool {
	c.Sets = append(c.Sets, d.words...)
	return true
}

func (c *Component) addLoss(d directive) bool {
	c.DeclaresLosses = true
	if slices.Equal(d.words, []string{"nothing"}) {
		return true
	}
	c.Losses = append(c.Losses, Loss{If: d.condition, How: d.why})
	return len(d.words) == 0 && d.why != ""
}

func addPromise(list func(*Component) *[]Promise) func(*Component, directive) bool {
	return func(c *Component, d directive) bool {
		promises := list(c)
		*promises = append(*promises, Promise{If: d.condition, Provided: d.why})
		return len(d.words) == 0
	}
}

func (c *Component) addVariation(d directive) bool {
	v := &c.Varies
	if len(d.words) == 0 {
		v.AllHeaders = true
	}
	for _, word := range d.words {
		field, isField := strings.CutPrefix(word, "field=")
		switch {
		case isField:
			v.Fields = append(v.Fields, field)
		case word == "body":
			v.Body = true
		default:
			v.Headers = append(v.Headers, word)
		}
	}
	return !slices.Contains(v.Fields, "")
}

func (c *Component) addRereads(d directive) bool {
	c.Rereads = append(c.Rereads, d.condition)
	return len(d.words) == 0
}

func (c *Component) addSingly(d directive) bool {
	c.Singly = append(c.Singly, d.condition)
	return len(d.words) == 0
}

func (c *Component) addLocal(d directive) bool {
	c.Local = append(c.Local, d.condition)
	return len(d.words) == 0
}

func (c *Component) setVolatile(d directive) bool {
	c.Volatile = d.why
	return len(d.words) == 0 && d.why != ""
}

func (c *Component) addListener(d directive) bool {
	if len(d.words) < 2 || len(d.words) > 3 {
		return false
	}
	l := Listener{Protocol: d.words[0], Port: d.words[1]}
	if len(d.words) == 3 {
		l.Host = d.words[2]
	}
	c.Listeners = append(c.Listeners, l)
	return l.Protocol == "tcp" || l.Protocol == "udp"
}

func (c *Component) setDestination(d directive) bool {
	if len(d.words) < 2 || c.Destination != nil {
		return false
	}
	parts := []DestinationPart{{Role: RoleName, Field: d.words[1]}}
	for _, word := range d.words[2:] {
		name, field, _ := strings.Cut(word, "=")
		role := Role(name)
		isRepeated := slices.ContainsFunc(parts, func(p DestinationPart) bool { return p.Role == role })
		if roleTypes[role] == nil || field == "" || isRepeated {
			return false
		}
		parts = append(parts, DestinationPart{Role: role, Field: field})
	}
	c.Destination = &Destination{Noun: d.words[0], Parts: parts}
	return true
}
