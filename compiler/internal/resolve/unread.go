package resolve

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// reportUnread reports the keys that are missing, and those that nothing read.
// One slip often makes one of each, and then gets one message.
func (k *keys) reportUnread() {
	for _, v := range k.values {
		k.applyRules(v)
	}
	k.recordUnused()
	for _, m := range k.missing {
		k.reportMissing(m)
	}
	reported := map[string]bool{}
	for _, v := range k.unreadUnder("") {
		if !k.reportUnlisted(v, reported) && !k.isExcused(v) {
			k.reportUnknown(v)
		}
	}
	k.reportEmpty()
}

func (k *keys) isExcused(v *value) bool {
	return slices.ContainsFunc(k.excused, func(prefix string) bool { return strings.HasPrefix(v.name, prefix) })
}

// reportEmpty passes over a key for which nothing and absent are the same, such
// as an empty replaceString.
func (k *keys) reportEmpty() {
	for _, v := range k.empty {
		harmless := v.ValueSpan.Start == v.ValueSpan.End &&
			slices.ContainsFunc(k.asked, func(a asked) bool { return a.name == v.name && (a.field == nil || a.field.Default == "") })
		if !v.read && !harmless && !k.isExcused(v) {
			usual := "give it a value, or remove the line"
			if key, ok := k.emptier(v.name); ok {
				usual = "to have none, set " + key + " = true"
			}
			k.log.Warnf(diag.EmptyValue, v.KeySpan, "%s has no value, so it counts as absent", v.name).Fix("%s", emptyAdvice(v, usual))
		}
	}
}

func emptyAdvice(v *value, usual string) string {
	switch {
	case strings.ContainsAny(v.Key, wideSeparators):
		return wideAdvice
	case strings.Contains(v.ValueSpan.Text(), `\`):
		return "Flume trims tabs, spaces and control characters even when they are escaped"
	}
	return usual
}

func (k *keys) recordUnused() {
	for _, p := range k.parts {
		for _, v := range k.values {
			if p.prefix == "" && p.Name != "" && (!v.read || v.idle) {
				p.Unused = append(p.Unused, plan.Unused{Name: v.name, Span: k.place(v)})
			}
		}
	}
}

func (k *keys) place(v *value) diag.Span { return v.KeyFrom(len(k.prefix), len(v.Key)) }

func (k *keys) applyRules(v *value) {
	for _, p := range k.parts {
		name, ok := strings.CutPrefix(v.name, p.prefix)
		for _, rule := range p.Spec.Rules {
			if ok && rule.Action == spec.Refuse && rule.Concerns(name) && !v.read {
				k.shaping[v.Key] = true // Another value could be one that is refused.
			}
			if !ok || !rule.Covers(name, v.text.String(), v.read) {
				continue
			}
			switch v.read = true; rule.Action {
			case spec.Warn:
				k.log.Warnf(diag.UnsupportedKey, k.place(v), "%s does not honour %s: %s", k, v.name, clause(rule.Why))
			case spec.Refuse:
				k.log.Errorf(k.place(v), "%s cannot honour %s: %s", k, v.name, clause(rule.Why))
			case spec.Ignore:
			}
			return
		}
	}
}

func clause(why string) string { return strings.TrimSuffix(why, ".") }

func sentence(why string) string {
	first, size := utf8.DecodeRuneInString(why)
	return string(unicode.ToUpper(first)) + clause(why[size:])
}

func (k *keys) reportMissing(m missing) {
	for _, v := range k.empty {
		if rest, ok := strings.CutPrefix(v.name, m.name); ok && (rest == "" || strings.IndexAny(rest, wideSeparators) == 0) {
			v.read = true
			k.log.Errorf(v.KeySpan, "%s has no %s", m.owner, m.what).Fix("%s", emptyAdvice(v, "give this key a value"))
			return
		}
	}
	for _, v := range k.values {
		if v.read || !k.afford(1) {
			continue
		}
		if meant, ok := k.meant(v.name); ok && meant.name == m.name {
			v.read = true
			k.log.Errorf(k.place(v), "%s has no %s", m.owner, m.what).Fix("write %q", m.name)
			return
		}
	}
	at := m.owner.span
	for _, p := range k.parts {
		if p.Name == m.owner.name && p.Spec.Kind == m.owner.noun {
			at = p.Span
		}
	}
	d := k.log.Errorf(at, "%s has no %s", m.owner, m.what).Fix("set %s%s", k.prefix, m.name)
	if !k.afford(len(k.ordered) / 10) {
		return
	}
	// The line may be there, under a misspelt agent, list or component.
	var elsewhere []string
	for _, e := range k.ordered {
		p := cut(e.Key)
		if p.rest != m.name {
			continue
		}
		if !slices.Contains(k.agents, p.agent) || p.agent == k.plan.Name && k.lacks(p.list, p.component) {
			elsewhere = append(elsewhere, e.Key)
		}
	}
	if key, ok := diag.Nearest(k.prefix+m.name, elsewhere); ok {
		d.Note(k.entries[key].KeySpan, "was this line meant for it?")
	}
}

// reportUnlisted reports a key for a name that its list lacks, once for each name.
func (k *keys) reportUnlisted(v *value, reported map[string]bool) bool {
	for _, l := range k.lists {
		for _, prefix := range l.prefixes {
			rest, ok := strings.CutPrefix(v.name, prefix)
			name, _, _ := strings.Cut(rest, ".")
			if !ok || prefix == "" || slices.Contains(l.names, name) {
				continue
			}
			if id := l.key + " " + name; !reported[id] {
				reported[id] = true
				start := len(k.prefix) + len(prefix)
				k.log.Warnf(diag.UndeclaredComponent, v.KeyFrom(start, start+len(name)),
					"%s%q is not listed in %s%s, so its settings are not used", strings.TrimLeft(l.noun+" ", " "), name, k.prefix, l.key).
					Fix("add it to the list, or remove these lines")
			}
			return true
		}
	}
	return false
}

func (k *keys) reportUnknown(v *value) {
	if c, other := k.dormant(v.name); other != nil {
		condition := "chooses " + other.Name()
		if c.byPresence {
			condition = "is set"
		} else if other.Name() == "true" {
			condition = "is true"
		}
		k.log.Warnf(diag.NoEffect, k.place(v), "%s is not used unless %s %s", v.name, c.key, condition).Fix("set that, or remove this line")
		return
	}
	owner, prefix := k.ownerOf(v.name)
	d := k.log.Warnf(diag.UnknownKey, v.KeyFrom(len(k.prefix)+len(prefix), len(v.Key)),
		"%s has no key %q, so this line is not used", owner, v.name[len(prefix):])
	meant, ok := k.meant(v.name)
	shown := strings.TrimPrefix(meant.name, prefix)
	switch key, rule := k.ruled(v.name); {
	case key != "" && rule.Action == spec.Ignore:
		d.Fix("did you mean %q? It would change nothing here. %s", strings.TrimPrefix(key, prefix), sentence(rule.Why))
	case key != "":
		d.Fix("did you mean %q? That is not honoured either. %s", strings.TrimPrefix(key, prefix), sentence(rule.Why))
	case !ok:
		d.Fix("remove it")
		if other := k.sibling(prefix, v.name); other != nil {
			d.Fix("remove it, unless the type is meant to be %s, which has this key", other.Name())
		}
	case k.byName[meant.name] != nil:
		d.Fix("remove it: %q is already set", shown)
	case meant.field != nil && meant.field.Has(spec.State):
		d.Fix("did you mean %q? That changes the consumer group or the state path in use today,"+
			" so events may be repeated or left behind; to keep it, remove this line", shown)
	default:
		d.Fix("did you mean %q?", shown)
	}
}

// ownerOf returns the interceptor that a key belongs to, with the prefix of its
// keys, or else the component itself.
func (k *keys) ownerOf(name string) (owner, prefix string) {
	for _, l := range k.lists {
		if l.noun == "" {
			continue
		}
		rest, under := strings.CutPrefix(name, l.prefixes[0])
		if part, key, _ := strings.Cut(rest, "."); under && key != "" {
			return fmt.Sprintf("%s %q", l.noun, part), l.prefixes[0] + part + "."
		}
	}
	return k.String(), ""
}
