package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// at returns the call that tells the agent a component's type and where it reads or
// delivers, by which its state is found again after an edit.
func (e *emitter) at(c *plan.Component) *jen.Statement {
	if e.options.Trial {
		return jen.Null()
	}
	place := e.place(c)
	if c.Spec.Kind == spec.Channel && len(place) == 0 {
		return jen.Null()
	}
	return jen.Dot("At").Call(append([]jen.Code{jen.Lit(c.Spec.Name())}, place...)...)
}

func (e *emitter) place(c *plan.Component) (parts []jen.Code) {
	for _, s := range placeSettings(c) {
		// Port 0 is any port, and a date is another place at each start.
		if number, ok := plan.As[plan.Int](s); ok && number == 0 || isDated(s.Text) {
			return nil
		}
		part := e.expr(plainText(s), true)
		if s.Field.Has(spec.Path) {
			part = jen.Qual(latePackage, "Path").Call(part)
		}
		parts = append(parts, part)
	}
	return parts
}

// placeSettings returns the settings that say where a component reads or delivers.
func placeSettings(c *plan.Component) (settings []*plan.Setting) {
	for s := range c.All() {
		if s.Field.Has(spec.Place) || s.Field.Type == spec.Morphline {
			settings = append(settings, s)
		}
	}
	if len(settings) > 0 || !c.Spec.IsPlugin() && !c.IsHosted() || c.Spec.Kind != spec.Sink {
		return settings
	}
	// A Java class, or a plug-in that marks none, may have its destination in any.
	for s := range c.All() {
		isWiring := c.IsHosted() && s.Name == "channel"
		if s.Given && !s.Field.Has(spec.Secret) && !isWiring {
			settings = append(settings, s)
		}
	}
	return settings
}

// plainText returns a setting's text without the differences that mean nothing, such as
// stray spaces, where its value is known.
func plainText(s *plan.Setting) plan.Text {
	switch v := s.Value.(type) {
	case plan.String:
		return plan.Literal(string(v))
	case plan.Int:
		return plan.Literal(strconv.FormatInt(int64(v), 10))
	case plan.Morphline:
		return plan.Literal(v.Destination)
	case plan.List:
		return plan.Literal(strings.Join(slices.Sorted(slices.Values(v)), ","))
	}
	return s.Text
}
