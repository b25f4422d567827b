package resolve

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// scope is where the fields of a struct find their keys.
type scope struct {
	prefix string
	span   diag.Span // for what the file does not say
	// element is the name of the slice element, and matched the key that made it.
	element word
	matched *value
	outer   []*plan.Record // the structs around this one, for the tag "when"
	idle    string         // why the keys have no effect, if so
}

func (s scope) key(pattern string) string {
	return s.prefix + strings.ReplaceAll(pattern, "$", s.element.name)
}

func (s scope) keys(f *spec.Field) []string {
	names := make([]string, len(f.Keys))
	for i, pattern := range f.Keys {
		names[i] = s.key(pattern)
	}
	return names
}

// record reads the fields of a struct.
func (k *keys) record(st *spec.Struct, in scope) *plan.Record {
	r := &plan.Record{Struct: st}
	in.outer = append(slices.Clip(in.outer), r)
	for _, f := range st.Fields {
		s := &plan.Setting{Field: f, Span: in.span}
		if len(f.Keys) > 0 {
			s.Name = in.key(f.Keys[0])
			s.Key = k.prefix + s.Name
		}
		k.field(s, r, in)
		r.Settings = append(r.Settings, s)
	}
	return r
}

func (k *keys) field(s *plan.Setting, r *plan.Record, in scope) {
	f := s.Field
	certain := true
	if in.idle == "" && f.When != "" {
		in.idle, certain = k.condition(f.When, in)
	}
	switch {
	case f.Has(spec.FlumeVersion):
		s.Text, s.Value = plan.Literal(k.FlumeVersion), plan.String(k.FlumeVersion)
		return
	case f.Has(spec.ElementName):
		s.Text, s.Value, s.Span = plan.Literal(in.element.name), plan.String(in.element.name), in.element.span
		return
	case f.Type == spec.Inline:
		in.prefix = in.key(f.KeyPrefix())
		s.Value = k.record(f.Struct, in)
		return
	case f.Type == spec.Elements && strings.HasSuffix(f.Keys[0], "*"):
		s.Value = k.discovered(f, in)
		return
	}

	v := in.matched
	if !f.Has(spec.ElementValue) {
		v = k.take(f, in.keys(f)...)
	}
	if in.idle != "" {
		if v != nil {
			v.idle = true
			k.log.Warnf(diag.NoEffect, k.place(v), "%s is not used unless %s", v.name, in.idle).Fix("set that, or remove this line")
		}
		return
	}
	for _, name := range in.keys(f) {
		s.Spellings = append(s.Spellings, k.prefix+name)
	}
	if f.Has(spec.ElementValue) {
		s.Spellings = []string{v.Key}
	}
	switch {
	case v != nil:
		s.Given, s.Key, s.Name, s.Span, s.Text = true, v.Key, v.name, v.ValueSpan, v.text
	case f.Has(spec.Required) && certain && !f.Has(spec.Skips):
		k.need(f, s.Name, s.Name)
	case f.Default != "":
		s.Text = plan.Literal(f.Default)
	}

	switch {
	case f.Type == spec.Nested:
		k.choose(s, v, in)
	case f.Type == spec.Elements:
		s.Value = k.listed(s, v, in)
	case s.Text != nil && (v == nil || v.ok):
		k.convert(s, v, r)
	}
}

// condition judges the tag "when". If it does not hold, idle says what would make it.
// It is not certain if it hangs on a late value.
func (k *keys) condition(when string, in scope) (idle string, certain bool) {
	name, wanted, valued := strings.Cut(when, "=")
	var other *plan.Setting
	for _, r := range in.outer {
		if s := r.Get(name); s != nil {
			other = s
		}
	}
	switch {
	case other == nil:
		k.log.Errorf(in.span, "this component's Config has the tag when:%q, and no earlier field %s", when, name)
	case other.Text.IsLate() && (valued || other.Field.Type == spec.Bool), other.Given && other.Value == nil && other.Field.Type != spec.Nested:
		return "", false
	case valued:
		values := strings.Fields(wanted)
		if !slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(v, other.Text.String()) }) {
			return other.Name + " is " + strings.Join(values, " or "), true
		}
	case other.Field.Type == spec.Bool && other.Value == plan.Bool(false):
		return other.Name + " is true", true
	case other.Value == nil:
		return other.Name + " is set", true
	}
	return "", true
}

// listed reads an element for each word of a key.
func (k *keys) listed(s *plan.Setting, v *value, in scope) plan.Value {
	var prefixes []string
	for _, f := range s.Field.Struct.Fields {
		for _, pattern := range f.Keys {
			if before, _, ok := strings.Cut(pattern, "$"); ok {
				prefixes = append(prefixes, in.prefix+before)
			}
		}
	}
	skips := slices.ContainsFunc(s.Field.Struct.Fields, func(f *spec.Field) bool { return f.Has(spec.Skips) })
	words, _ := k.list(v, listing{key: s.Name, prefixes: prefixes, skips: skips})

	var (
		elements plan.Elements
		skipped  []*diag.Diagnostic
	)
	for _, w := range words {
		in.element, in.span = w, w.span
		r := k.record(s.Field.Struct, in)
		if i := slices.IndexFunc(r.Settings, func(s *plan.Setting) bool { return s.Field.Has(spec.Skips) && !s.Given }); i >= 0 {
			if !w.remark || elements == nil && skipped == nil {
				skipped = append(skipped, k.log.Warnf(diag.NoEffect, w.span, "%q is listed, but %s has no %s", w.name, k, r.Settings[i].Name).
					Fix("set %s, or remove the name", r.Settings[i].Key))
			}
			continue
		}
		elements = append(elements, r)
	}
	if elements == nil {
		for _, d := range skipped {
			d.Warning = "" // With nothing left, the component cannot work.
		}
		return nil
	}
	return elements
}

// discovered reads an element for each key that begins with a prefix.
func (k *keys) discovered(f *spec.Field, in scope) plan.Value {
	var elements plan.Elements
	for _, pattern := range in.keys(f) {
		prefix := strings.TrimSuffix(pattern, "*")
		for _, v := range k.unreadUnder(prefix) {
			v.read = true
			in.element, in.matched = word{name: v.name[len(prefix):], span: v.KeyFrom(len(k.prefix)+len(prefix), len(v.Key))}, v
			elements = append(elements, k.record(f.Struct, in))
		}
	}
	if elements == nil || in.idle != "" {
		return nil
	}
	return elements
}

// choose reads the nested component that a key's value names.
func (k *keys) choose(s *plan.Setting, v *value, in scope) {
	f, prefix := s.Field, in.key(s.Field.KeyPrefix())
	k.choices = append(k.choices, choice{s.Name, f.Kind, prefix, f.Fixed != ""})
	name, ok := f.Default, true
	switch {
	case v == nil:
	case !v.ok:
		ok = false
	case f.Fixed != "":
		name = f.Fixed
	case f.Pick != nil:
		if m := f.Pick.FindStringSubmatch(v.text.String()); m != nil {
			name = m[1]
		}
	default:
		name, ok = k.early(v.text, v.Entry)
	}
	if ok && (name == "" || f.ChoosesNone(name)) {
		return
	}
	var found *spec.Component
	if ok {
		found = k.findType(f.Kind, name, s.Span, s)
	}
	if c := k.instance(found, "", s.Span, prefix); c != nil {
		s.Value = c
	}
}
