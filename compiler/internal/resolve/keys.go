package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// keys reads the settings of one declared component, and of all that is nested
// in it. It remembers what was asked for, so as to report what was not.
type keys struct {
	*ledger
	noun, name string // of the component that messages speak of
	span       diag.Span
}

type ledger struct {
	*builder
	prefix string // such as "a1.sources.r1."
	values []*value
	byName map[string]*value
	empty  []*value // which count as absent

	asked   []asked
	missing []missing
	lists   []listing
	parts   []part
	choices []choice
	excused []string // prefixes of keys whose component could not be made out
}

// value is an entry of the component.
type value struct {
	*props.Entry
	name string // the key without the ledger's prefix
	text plan.Text
	ok   bool // The text has no error.
	read bool
	idle bool // It was read, and another setting makes it pointless.
}

// asked is a key that something reads. Its field may be nil.
type asked struct {
	name  string
	field *spec.Field
}

// missing is a key that must be there and is not.
type missing struct {
	asked
	owner *keys
	what  string
}

// listing is a list of names, each with keys that begin with a prefix and the name.
type listing struct {
	key, noun string
	prefixes  []string
	names     []string
	skips     bool // A name without its keys does no harm.
}

// part is a component whose keys begin with a prefix.
type part struct {
	*plan.Component
	prefix string
}

// choice is a key that chooses a nested component.
type choice struct {
	key, kind, prefix string
	byPresence        bool // Any value chooses it.
}

func (b *builder) newKeys(list string, w word, entries []*props.Entry) *keys {
	l := &ledger{builder: b, prefix: b.plan.Name + "." + list + "." + w.name + ".", byName: map[string]*value{}}
	for _, e := range entries {
		v := &value{Entry: e, name: strings.TrimPrefix(e.Key, l.prefix)}
		if v.text, v.ok = b.substitute(e, b.filtersOf(e)); v.ok && len(v.text) == 0 {
			l.empty = append(l.empty, v)
			continue
		}
		l.values, l.byName[v.name] = append(l.values, v), v
	}
	return &keys{l, nouns[list], w.name, w.span}
}

func (k *keys) String() string { return fmt.Sprintf("%s %q", k.noun, k.name) }

// within returns the same keys, with messages that speak of a part of the component.
func (k *keys) within(noun string, w word) *keys { return &keys{k.ledger, noun, w.name, w.span} }

// take returns the first of some spellings that the file has, or nil.
func (k *keys) take(field *spec.Field, names ...string) (found *value) {
	for _, name := range names {
		k.asked = append(k.asked, asked{name, field})
		if field == nil || field.Type == spec.Nested {
			k.shaping[k.prefix+name] = true
		}
		switch v := k.byName[name]; {
		case v == nil:
		case found == nil:
			found, v.read = v, true
		case !v.read:
			if v.read = true; v.text.String() != found.text.String() {
				k.log.Warnf(diag.NoEffect, v.KeySpan, "%s is not used, because %s is set too", name, found.name).
					Fix("remove it").Note(found.KeySpan, "this one wins")
			}
		}
	}
	return found
}

// need records that a key is absent and must not be.
func (k *keys) need(field *spec.Field, name, what string) {
	k.missing = append(k.missing, missing{asked{name, field}, k, what})
}

// requiredWords returns the names in a list that must be there.
func (k *keys) requiredWords(name, what string) []word {
	v := k.take(nil, name)
	if v == nil {
		k.need(nil, name, what)
		return nil
	}
	words, _ := k.wordsOf(v, false)
	return words
}

func (k *keys) wordsOf(v *value, skips bool) (words []word, complete bool) {
	if v == nil || !v.ok {
		return nil, v == nil
	}
	return k.words(v.Entry, skips)
}

// list returns the names in v, which may be nil, and notes that l has them.
func (k *keys) list(v *value, l listing) (words []word, complete bool) {
	if words, complete = k.wordsOf(v, l.skips); complete {
		l.names = namesOf(words)
		k.lists = append(k.lists, l)
	} else {
		k.excused = append(k.excused, l.prefixes...)
	}
	return words, complete
}

// unreadUnder returns the values that nothing has read, whose names begin with a prefix.
func (k *keys) unreadUnder(prefix string) []*value {
	return slices.DeleteFunc(slices.Clone(k.values), func(v *value) bool {
		return v.read || v.name == prefix || !strings.HasPrefix(v.name, prefix)
	})
}
