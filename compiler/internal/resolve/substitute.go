package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/datetime"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/runtime/value/substitute"
)

// expansion is the substitute.Target that leaves each value from outside the file to the agent.
type expansion struct {
	*resolver
	filters []string // the config filters that this value may use
	walk    substitute.Expansion[plan.Text]
}

// substitute returns an entry's value after substitution, trimmed. It reports
// false after an error.
func (r *resolver) substitute(e *props.Entry, filters []string) (plan.Text, bool) {
	if e.Broken {
		return nil, false
	}
	x := &expansion{resolver: r, filters: filters}
	x.walk = substitute.Expansion[plan.Text]{Target: x, Total: &r.expanded}
	text, err := x.walk.Value(e.Key, e.Value)
	if err != nil {
		r.log.Errorf(e.ValueSpan, "%v", err)
		return nil, false
	}
	if len(text) > 0 && text[0].Late == nil {
		text[0].Text = strings.TrimLeftFunc(text[0].Text, func(r rune) bool { return r <= ' ' })
	}
	if last := len(text) - 1; last >= 0 && text[last].Late == nil {
		text[last].Text = strings.TrimRightFunc(text[last].Text, func(r rune) bool { return r <= ' ' })
	}
	return plan.Text(nil).Append(text...), true
}

func (x *expansion) Key(name string) (value string, found bool) {
	e, found := x.entries[name]
	if !found {
		return "", false
	}
	return e.Value, true
}

func (x *expansion) HasFilter(name string) bool { return slices.Contains(x.filters, name) }

func (*expansion) Literal(text string) plan.Text { return plan.Text{{Text: text}} }

func (*expansion) Join(parts []plan.Text) plan.Text {
	return plan.Text(nil).Append(slices.Concat(parts...)...)
}

func (x *expansion) Named(written string, name plan.Text, fallback substitute.Fallback[plan.Text], resolve func(string) (plan.Text, error)) (plan.Text, error) {
	if name.IsLate() {
		return x.choose(written, name, fallback)
	}
	return resolve(name.String())
}

func (*expansion) Outside(r substitute.Reference, fallback substitute.Fallback[plan.Text]) (plan.Text, error) {
	otherwise, err := expandFallback(fallback)
	if err != nil {
		return nil, err
	}
	late := &plan.Late{Name: r.Name, Filter: r.Filter, Fallback: otherwise}
	switch r.Origin {
	case substitute.Bare:
		late.Origin = plan.Bare
	case substitute.Env:
		late.Origin = plan.Env
	case substitute.Sys:
		late.Origin = plan.Sys
	case substitute.Filter:
		late.Origin = plan.Filter
	case substitute.Date:
		late.Origin = plan.Date
		late.Fallback = nil
		late.Time, err = datetime.Parse(r.Name, datetime.SimpleDateFormat)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.Written, err)
		}
	case substitute.Java:
		return nil, fmt.Errorf("%s describes the JVM, and an agent has none; write the value itself", r.Written)
	}
	return plan.Text{{Text: r.Written, Late: late}}, nil
}

// expandFallback returns nil only if there is no fallback, and not for an empty one.
func expandFallback(fallback substitute.Fallback[plan.Text]) (plan.Text, error) {
	if fallback == nil {
		return nil, nil
	}
	text, err := fallback()
	return append(plan.Text{}, text...), err
}

// settled returns text for a value that shapes the code, in which a bare ${NAME}
// is never the environment's. It returns any true late value too.
func settled(text plan.Text) (fixed string, late *plan.Part) {
	for _, p := range text {
		switch {
		case p.Late != nil && p.Late.Origin != plan.Bare:
			return "", &p
		case p.Late != nil && p.Late.Fallback != nil:
			if p.Text, late = settled(p.Late.Fallback); late != nil {
				return "", late
			}
		}
		fixed += p.Text
	}
	return fixed, nil
}
