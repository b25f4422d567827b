package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
)

const hidden = "(hidden)"

// Setting is a key and the value that is in effect.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Unit  string `json:"unit,omitempty"`
	// Origin is file:line, or "default".
	Origin string `json:"origin"`
	// Late is set if the agent reads some of the value when it starts.
	Late bool `json:"late,omitempty"`
}

// values shows settings without their secrets.
type values struct {
	// secrets is all that a ${key} could have brought into a harmless setting.
	secrets []string
}

func isSecret(s *plan.Setting) bool { return s.Field.Has(spec.Secret) || props.IsSecretKey(s.Key) }

func newValues(a *plan.Agent, entries []*props.Entry) *values {
	v := &values{}
	add := func(secret bool, value string) {
		if secret && value != "" && !props.IsReference(value) {
			v.secrets = append(v.secrets, value)
		}
		v.secrets = append(v.secrets, props.SecretsIn(value)...)
	}
	for _, e := range entries {
		add(props.IsSecretKey(e.Key), strings.TrimSpace(e.Value))
	}
	for c := range a.Components() {
		for s := range c.All() {
			add(s.Given && isSecret(s), s.Text.String())
		}
	}
	return v
}

func (v *values) component(c *plan.Component) Component {
	d := Component{Name: c.Name, Type: TypeName(c.Spec), Settings: []Setting{}}
	for s := range c.All() {
		f := s.Field
		// A value may be read twice: for itself, and to pick a nested component.
		if s.Value == nil || s.Name == "" || len(s.Text) == 0 || f.Pick != nil || f.Has(spec.ElementName) || f.Has(spec.FlumeVersion) ||
			slices.ContainsFunc(d.Settings, func(seen Setting) bool { return seen.Key == s.Name }) {
			continue
		}
		origin := "default"
		if s.Given {
			origin = fmt.Sprintf("%s:%d", s.Span.File.Name, s.Span.Line())
		}
		d.Settings = append(d.Settings, Setting{s.Name, v.show(s), f.Unit, origin, s.Text.IsLate()})
	}
	return d
}

func (v *values) show(s *plan.Setting) string {
	text := s.Text.String()
	if s.Given && isSecret(s) && !props.IsReference(text) {
		return hidden
	}
	if s.Field.Has(spec.Command) {
		// Any argument may be a password.
		if program, _, hasArguments := strings.Cut(text, " "); hasArguments {
			text = program + " " + hidden
		}
	}
	// What the agent uses may not be what the file says: "yes" is false.
	switch value := s.Value.(type) {
	case plan.Bool:
		return strconv.FormatBool(bool(value))
	case plan.Int:
		return strconv.FormatInt(int64(value), 10)
	case plan.Duration:
		if unit := s.Field.TimeUnit(); unit != 0 {
			return strconv.FormatInt(int64(time.Duration(value)/unit), 10)
		}
	}

	secrets := props.SecretsIn(text)
	if s.Given && strings.Contains(s.Span.Text(), "${") {
		secrets = append(secrets, v.secrets...)
	}
	// One secret may be part of another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, hidden)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
