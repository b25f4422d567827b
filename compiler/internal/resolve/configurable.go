package resolve

import (
	"slices"
	"strings"
	"unicode"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/escape"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/shape"

	"github.com/dave/jennifer/jen"
)

// A configurable agent is resolved as any other. Then each setting that shapes no code gets, in
// place of its value, a late one that reads the host's file. What stays is recorded as fixed.

// shaper makes one agent configurable.
type shaper struct {
	*builder
	shape *shape.Shape
	// compiled are the keys, in whole, that some setting has compiled.
	compiled map[string]*plan.Setting
	// choosers are the settings by which a plain key also chooses a nested component.
	choosers map[string]*plan.Setting
}

func (b *builder) makeConfigurable() {
	s := shaper{builder: b, shape: &shape.Shape{}, compiled: map[string]*plan.Setting{}, choosers: map[string]*plan.Setting{}}
	var candidates []candidate
	for c := range b.plan.Components() {
		candidates = s.sort(c, candidates)
	}
	// Two fields may read one key, and the compiled one decides.
	for _, c := range candidates {
		if s.compiled[c.Key] == nil {
			s.open(c)
		}
	}
	for _, e := range b.owned[b.plan.Name] {
		s.record(e)
	}
	b.plan.Shape = s.shape
}

// candidate is a setting that a host's file may change.
type candidate struct {
	*plan.Setting
	required bool
}

// sort adds the candidates among the settings of a component and of those nested in it.
func (s shaper) sort(c *plan.Component, candidates []candidate) []candidate {
	switches, gates := controllers(c)
	for _, setting := range c.Own() {
		f := setting.Field
		if nested := setting.Nested(); nested != nil {
			candidates = s.sort(nested, candidates)
		}
		isWiring := c.IsHosted() && slices.Contains([]string{"type", "channel", "channels"}, f.Name)
		// The name of a header decides whether a selector finds it, or discards every event.
		namesHeader := f.Has(spec.Header) || c.Spec.Kind == spec.Selector && !c.IsHosted()
		isGate := slices.Contains(gates, f.Name)
		switch {
		case setting.Spellings == nil || f.Type == spec.Inline:
		case f.Type == spec.Nested && (f.Pick != nil || f.Fixed != ""):
			s.choosers[setting.Key] = setting
		case !canBeRead(setting) || mayBeRefused(c, setting) || isWiring || namesHeader || slices.Contains(switches, f.Name) || isGate && !setting.Given:
			s.compiled[setting.Key] = setting
			if m, ok := plan.As[plan.Morphline](setting); ok && props.SecretsIn(m.Destination) != nil {
				s.log.Errorf(setting.Span, "this morphline holds a secret, which would be in a configurable agent").Fix("take it out of the URL, and give it by the sink's keys")
			}
		default:
			isPartOfAnElement := f.Has(spec.ElementValue) || f.Has(spec.Skips)
			candidates = append(candidates, candidate{setting, f.Has(spec.Required) || isGate || isPartOfAnElement})
		}
	}
	return candidates
}

// controllers returns the fields that others depend on: by their value, or by their being set.
func controllers(c *plan.Component) (switches, gates []string) {
	types := map[string]spec.Type{}
	for _, s := range c.Own() {
		types[s.Field.Name] = s.Field.Type
	}
	for _, s := range c.Own() {
		path, _, isValued := strings.Cut(s.Field.When, "=")
		name := path[strings.LastIndex(path, ".")+1:]
		if isValued || types[name] == spec.Bool {
			switches = append(switches, name)
		} else {
			gates = append(gates, name)
		}
		switches = append(switches, s.Field.NoCase, s.Field.Clock)
	}
	return switches, gates
}

// mayBeRefused reports whether some value of a setting is an error, which only the compiler knows.
func mayBeRefused(c *plan.Component, s *plan.Setting) bool {
	return slices.ContainsFunc(c.Spec.Rules, func(rule spec.Rule) bool {
		return rule.Action == spec.Refuse && slices.ContainsFunc(rule.Keys, func(pattern string) bool { return strings.HasPrefix(c.Prefix+pattern, s.Key+"=") })
	})
}

// canBeRead reports whether an agent can take a setting from a file.
func canBeRead(s *plan.Setting) bool {
	f := s.Field
	isDated := slices.ContainsFunc(s.Text.Lates(), func(l *plan.Late) bool { return l.Origin == plan.Date })
	if s.Derived || isDated || f.Has(spec.Early) {
		return false
	}
	return f.Type.Plain() || s.Value != nil && (f.Type == spec.Template || f.Type == spec.FilePattern)
}

// open has a setting read the host's file.
func (s shaper) open(c candidate) {
	plain := shape.Plain{Default: c.Field.Default, Required: c.required, Lenient: c.Field.Type == spec.Bool || c.Field.Has(spec.Fallback)}
	for _, key := range c.Spellings {
		plain.Keys = append(plain.Keys, s.relative(key))
	}
	if chooser := s.choosers[c.Key]; chooser != nil {
		if !c.Given {
			s.compiled[c.Key] = c.Setting
			return
		}
		plain.Required = true
		// A value that begins with a late one has chosen the default, whatever it turns out to be.
		if pick := chooser.Field.Pick; pick != nil && c.Text[0].Late == nil {
			plain.Pick = pick.String()
			plain.Picked = shape.Picked(plain.Pick, c.Text.String())
		}
	}

	name := plain.Keys[0]
	whole := plan.Text{fromFile(name, plan.WholeValue)}
	switch value := c.Value.(type) {
	case plan.Template:
		plain.Template = openTemplate(c.Setting, name)
	case plan.FilePattern:
		plain.FileName = value.NameText
		value.Dir = plan.Text{fromFile(name, plan.FolderOfValue)}
		c.Value = value
		c.Text = whole
	default:
		c.Value = whole
		c.Text = whole
	}
	c.Given = true

	i := slices.IndexFunc(s.shape.Plain, func(other shape.Plain) bool { return other.Keys[0] == name })
	if i < 0 {
		s.shape.Plain = append(s.shape.Plain, plain)
	} else if plain.Required {
		s.shape.Plain[i].Required = true
	}
}

func fromFile(name string, piece int) plan.Part {
	return plan.Part{Text: "${" + name + "}", Late: &plan.Late{Origin: plan.File, Name: name, Piece: piece}}
}

// openTemplate frees the words of a template. The punctuation between its escapes stays,
// so that a date such as %Y-%m-%d is still formatted in one step.
func openTemplate(s *plan.Setting, name string) (pieces []string) {
	pieces = shape.SplitEscapes(s.Text.String())
	var text plan.Text
	var parts []escape.Part
	for i, piece := range pieces {
		isText := i%2 == 0
		hasWord := strings.ContainsFunc(piece, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if isText && (i == 0 || hasWord) {
			pieces[i] = shape.Free
			text = text.Append(fromFile(name, i))
			parts = append(parts, escape.Part{Late: jen.Lit("")})
		} else {
			text = text.Append(plan.Part{Text: piece})
			parts = append(parts, escape.Part{Text: piece})
		}
	}
	template, _ := escape.Parse(parts) // Its escapes have been parsed before.
	s.Text = text
	s.Value = plan.Template{Template: template}
	return pieces
}

func (s shaper) relative(key string) string { return strings.TrimPrefix(key, s.plan.Name+".") }

// record notes an entry of the file as fixed or unused, unless it is plain.
func (s shaper) record(e *props.Entry) {
	name := s.relative(e.Key)
	if slices.ContainsFunc(s.shape.Plain, func(p shape.Plain) bool { return slices.Contains(p.Keys, name) }) {
		return
	}
	setting := s.compiled[e.Key]
	isList := cut(e.Key).rest == "" && slices.Contains(lists, name)
	if setting == nil && !isList && !s.shaping[e.Key] {
		s.shape.Unused = append(s.shape.Unused, name)
		return
	}

	// Any error in the value has been reported.
	quiet := *s.resolver
	quiet.log = new(diag.Log)
	text, _ := quiet.substitute(e, nil)
	if len(text) == 0 {
		return
	}
	fixed := shape.Fixed{Key: name, Value: text.String(), Words: true, AnyCase: strings.HasSuffix(name, "type")}
	if setting != nil {
		f := setting.Field
		fixed.Words = f.Type == spec.List || f.Type == spec.Elements
		fixed.AnyCase = f.Type == spec.Bool || f.Type == spec.Nested || f.Type == spec.Charset || len(f.OneOf) > 0
	}
	isSecret := props.IsSecretKey(e.Key) && !props.IsReference(fixed.Value) || props.SecretsIn(fixed.Value) != nil
	if isSecret && (setting == nil || !isPattern(setting.Field.Type)) {
		s.log.Errorf(e.KeySpan, "%s is compiled, so its secret would be in a configurable agent", name).Fix("build without --configurable, or keep the secret out of this value")
	}
	s.shape.Fixed = append(s.shape.Fixed, fixed)
}

// isPattern reports whether a value that looks like a secret, such as password=\w+, is only a search for one.
func isPattern(t spec.Type) bool {
	return t == spec.Matcher || t == spec.Searcher || t == spec.Replacement
}
