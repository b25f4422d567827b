package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/compiler/internal/spec"
)

// Verdict is whether the condition of a trait holds for a component.
type Verdict uint8

// The verdicts.
const (
	No    Verdict = iota
	Maybe         // It hangs on a late value.
	Yes
)

// Judge returns whether a condition holds.
func (c *Component) Judge(condition spec.Condition) Verdict {
	if condition.Field == "" {
		return Yes
	}
	s := c.Get(condition.Field)

	// What the agent uses may not be what the file says: "yes" is false.
	text := s.Text.String()
	switch value := s.Value.(type) {
	case nil:
		return No
	case Bool:
		text = strconv.FormatBool(bool(value))
	case Int:
		text = strconv.FormatInt(int64(value), 10)
	case String:
		text = string(value)
	}

	isKnown := !s.Text.IsLate()
	if prefix, isOpen := strings.CutSuffix(condition.Value, "*"); isOpen && !isKnown {
		// Text before the first late value may be enough to tell.
		isKnown = s.Text[0].Late == nil && len(s.Text[0].Text) >= len(prefix)
	}
	switch {
	case !isKnown:
		return Maybe
	case condition.Admits(text):
		return Yes
	}
	return No
}

// MeetsAny reports whether one of the conditions surely holds.
func (c *Component) MeetsAny(conditions []spec.Condition) bool {
	return slices.ContainsFunc(conditions, func(condition spec.Condition) bool { return c.Judge(condition) == Yes })
}
