package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/datetime"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/runtime/value/properties"
)

// Limits on ${...}, which could otherwise blow a small file up.
const (
	maxDepth      = properties.MaxDepth
	maxReferences = properties.MaxReferences
	maxExpanded   = properties.MaxExpanded
	// maxAllExpanded is for all values together. A reference counts as referenceCost bytes more.
	maxAllExpanded = 16 << 20
	referenceCost  = 64
)

var (
	opening         = regexp.MustCompile(`\$\$?\{|\$KERBEROS_(PRINCIPAL|KEYTAB)\b`)
	filterReference = regexp.MustCompile(`^([^\[\]]+)\[(?:'([\w-]+)'|"([\w-]+)"|([\w-]+))\]$`)
)

// expansion substitutes the references in one value.
type expansion struct {
	*resolver
	filters    []string // the config filters that this value may use
	stack      []string // the keys being expanded
	references int
	size       int
}

// substitute returns an entry's value after substitution, trimmed. It reports
// false after an error.
func (r *resolver) substitute(e *props.Entry, filters []string) (plan.Text, bool) {
	if e.Broken {
		return nil, false
	}
	x := expansion{resolver: r, filters: filters, stack: []string{e.Key}}
	text, err := x.expand(e.Value, 0)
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

func (x *expansion) expand(s string, depth int) (text plan.Text, err error) {
	if x.size += len(s); depth > maxDepth || x.references > maxReferences || x.size > maxExpanded {
		return nil, fmt.Errorf("this value is past a limit: references nested %d deep, %d references, or %d MB", maxDepth, maxReferences, maxExpanded>>20)
	}
	if depth > 0 {
		if x.expanded += len(s) + referenceCost; x.expanded > maxAllExpanded {
			return nil, fmt.Errorf("references are past a limit: together they may produce %d MB", maxAllExpanded>>20)
		}
	}
	for {
		at := opening.FindStringIndex(s)
		if at == nil {
			return text.Append(plan.Part{Text: s}), nil
		}
		if x.references++; x.references > maxReferences || x.size > maxExpanded {
			return x.expand("", depth)
		}
		found := s[at[0]:at[1]]
		text, s = text.Append(plan.Part{Text: s[:at[0]]}), s[at[1]:]
		end := -1
		if found == "${" {
			if end = properties.Closing(s); end < 0 {
				x.size += len(s) // It was all searched.
			}
		}
		switch {
		case !strings.HasSuffix(found, "{"): // Cloudera Manager's placeholders
			text = text.Append(plan.Part{Text: found, Late: &plan.Late{Origin: plan.Env, Name: found[1:]}})
		case end < 0:
			text = text.Append(plan.Part{Text: "${"})
		default:
			value, err := x.reference(s[:end], depth+1)
			if err != nil {
				return nil, err
			}
			text, s = text.Append(value...), s[end+1:]
		}
	}
}

// reference resolves the text between ${ and }.
func (x *expansion) reference(body string, depth int) (plan.Text, error) {
	written := "${" + body + "}"
	if m := filterReference.FindStringSubmatch(body); m != nil && slices.Contains(x.filters, m[1]) {
		return plan.Text{{Text: written, Late: &plan.Late{Origin: plan.Filter, Filter: m[1], Name: m[2] + m[3] + m[4]}}}, nil
	}

	name, fallbackText, hasFallback := properties.CutFallback(body)
	if strings.Contains(name, "${") {
		inner, err := x.expand(name, depth)
		if err != nil {
			return nil, err
		}
		if inner.IsLate() {
			return x.choose(body, inner, depth)
		}
		name = inner.String()
	}
	prefix, rest, prefixed := strings.Cut(name, ":")
	if prefixed {
		name = rest
	}

	// Whatever the prefix, Flume next tries a key of that name, and then the fallback.
	var fallback plan.Text
	other, isKey := x.entries[name]
	isKey = isKey && (!prefixed || !slices.Contains(x.stack, name))
	if isKey || hasFallback {
		if isKey {
			if slices.Contains(x.stack, name) {
				return nil, fmt.Errorf("%s refers to itself: %s", name, strings.Join(append(x.stack, name), " -> "))
			}
			fallbackText, x.stack = other.Value, append(x.stack, name)
			defer func() { x.stack = x.stack[:len(x.stack)-1] }()
		}
		text, err := x.expand(fallbackText, depth)
		if err != nil {
			return nil, err
		}
		fallback = append(plan.Text{}, text...)
	}

	late := &plan.Late{Origin: plan.Bare, Name: name, Fallback: fallback}
	switch prefix = strings.ToLower(prefix); {
	case prefixed && prefix == "env":
		late.Origin = plan.Env
	case prefixed && prefix == "sys":
		late.Origin = plan.Sys
	case prefixed && prefix == "date":
		var err error
		if late.Time, err = datetime.Parse(name, datetime.SimpleDateFormat); err != nil {
			return nil, fmt.Errorf("%s: %w", written, err)
		}
		late.Origin, late.Fallback = plan.Date, nil
	case prefixed && prefix == "java":
		return nil, fmt.Errorf("%s describes the JVM, and an agent has none; write the value itself", written)
	case isKey:
		return fallback, nil
	}
	return plan.Text{{Text: written, Late: late}}, nil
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
