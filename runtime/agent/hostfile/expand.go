package hostfile

import (
	"errors"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/late"
	"github.com/flumec/flumec/runtime/value/substitute"
)

// expand substitutes the references in a value, to the text that a compiled one would give.
func (f *File) expand(key, value string, given component.Properties) (string, error) {
	x := substitute.Expansion[string]{Target: textTarget{file: f, given: given}}
	return x.Value(key, value)
}

// expandKeys leaves all but the references to other keys as they are written.
func (f *File) expandKeys(key, value string) (string, error) {
	x := substitute.Expansion[string]{Target: textTarget{file: f, keysOnly: true}}
	return x.Value(key, value)
}

// textTarget is the substitute.Target that looks each value up at once.
type textTarget struct {
	file     *File
	given    component.Properties
	keysOnly bool
}

func (t textTarget) Key(name string) (value string, found bool) {
	e, found := t.file.entries[name]
	return e.value, found
}

func (t textTarget) HasFilter(name string) bool { return t.file.filters[name] != nil }

func (textTarget) Literal(text string) string { return text }

func (textTarget) Join(parts []string) string { return strings.Join(parts, "") }

func (textTarget) Named(_, name string, _ substitute.Fallback[string], resolve func(string) (string, error)) (string, error) {
	return resolve(name)
}

func (t textTarget) Outside(r substitute.Reference, fallback substitute.Fallback[string]) (string, error) {
	if t.keysOnly {
		return r.Written, nil
	}
	var source late.Expr
	switch r.Origin {
	case substitute.Bare:
		source = late.Bare(r.Name)
	case substitute.Env:
		source = late.Env(r.Name)
	case substitute.Sys:
		source = late.Sys(r.Name)
	case substitute.Filter:
		source = late.From(t.file.filters[r.Filter], r.Name)
	default:
		return "", errors.New(r.Written + " must be compiled; " + rebuild)
	}
	value, err := source(t.given)
	switch {
	case err == nil:
		return value, nil
	case fallback != nil:
		return fallback()
	case r.Origin == substitute.Bare:
		return r.Written, nil // As in Flume, what nothing supplies stays as it is.
	}
	return "", err
}
