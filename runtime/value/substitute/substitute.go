// Package substitute replaces the ${...} references in a value, by Flume's rules. The
// compiler uses it to make code, and a configurable agent to make text, so the two agree.
package substitute

import (
	"fmt"
	"slices"
	"strings"
)

// Limits, without which references could blow a small file up.
const (
	// These are for one value.
	maxDepth      = 32
	maxReferences = 1000
	maxSize       = 1 << 20
	// maxTotal is for all values together. A reference counts as referenceCost bytes more.
	maxTotal      = 16 << 20
	referenceCost = 64
)

// Origin is where a value from outside the file comes from.
type Origin uint8

// The origins.
const (
	Bare Origin = iota // ${NAME}, which is the environment's only with a switch
	Env
	Sys
	Date
	Java
	Filter
)

var originOfPrefix = map[string]Origin{"env": Env, "sys": Sys, "date": Date, "java": Java}

// Reference asks for a value from outside the file.
type Reference struct {
	Written string
	Origin  Origin
	Name    string
	Filter  string // if that is the origin
}

// Fallback expands what stands in for a missing value. It is nil if nothing does.
type Fallback[T any] func() (T, error)

// Target knows the file, and makes results of type T.
type Target[T any] interface {
	// Key returns the value of one of the file's keys, as it is written.
	Key(name string) (value string, found bool)
	// HasFilter reports whether the value may use a config filter.
	HasFilter(name string) bool

	Literal(text string) T
	Join(parts []T) T
	// Outside returns the result of a reference that no key answers first.
	Outside(r Reference, fallback Fallback[T]) (T, error)
	// Named returns the result of a reference whose name had references of its own. If
	// the name is known by now, it is what resolve makes of that.
	Named(written string, name T, fallback Fallback[T], resolve func(name string) (T, error)) (T, error)
}

// Expansion substitutes the references in one value.
type Expansion[T any] struct {
	Target Target[T]
	// Total is shared by the expansions of a file, and counts what they produce. It may be nil.
	Total *int

	keys                    []string // that are being expanded, outermost first
	depth, references, size int
}

// IsExpanding reports whether a reference to a key would lead in a circle.
func (x *Expansion[T]) IsExpanding(key string) bool { return slices.Contains(x.keys, key) }

// Value expands the value of a key. A Target may call it too, for another key.
func (x *Expansion[T]) Value(key, value string) (result T, err error) {
	if x.IsExpanding(key) {
		return result, fmt.Errorf("%s refers to itself: %s -> %[1]s", key, strings.Join(x.keys, " -> "))
	}
	x.keys = append(x.keys, key)
	defer func() { x.keys = x.keys[:len(x.keys)-1] }()
	return x.expand(value)
}

func (x *Expansion[T]) checkLimits() error {
	if x.depth > maxDepth || x.references > maxReferences || x.size > maxSize {
		return fmt.Errorf("this value is past a limit: references nested %d deep, %d references, or %d MB", maxDepth, maxReferences, maxSize>>20)
	}
	if x.Total != nil && x.depth > 0 && *x.Total > maxTotal {
		return fmt.Errorf("references are past a limit: together they may produce %d MB", maxTotal>>20)
	}
	return nil
}

func (x *Expansion[T]) expand(s string) (result T, err error) {
	x.size += len(s)
	if x.Total != nil && x.depth > 0 {
		*x.Total += len(s) + referenceCost
	}
	var parts []T
	for {
		if err := x.checkLimits(); err != nil {
			return result, err
		}
		at := opening.FindStringIndex(s)
		if at == nil {
			return x.Target.Join(append(parts, x.Target.Literal(s))), nil
		}
		x.references++
		value, rest, err := x.cutReference(s[at[0]:at[1]], s[at[1]:])
		if err != nil {
			return result, err
		}
		parts = append(parts, x.Target.Literal(s[:at[0]]), value)
		s = rest
	}
}

// cutReference resolves what begins with an opening, given the text after that.
func (x *Expansion[T]) cutReference(opened, after string) (value T, rest string, err error) {
	if opened == "$${" {
		return x.Target.Literal("${"), after, nil
	}
	if opened != "${" { // It is one of Cloudera Manager's placeholders.
		value, err = x.Target.Outside(Reference{Written: opened, Origin: Env, Name: opened[1:]}, nil)
		return value, after, err
	}
	end := closing(after)
	if end < 0 {
		x.size += len(after) // It was all searched.
		return x.Target.Literal("${"), after, nil
	}
	x.depth++
	value, err = x.reference(after[:end])
	x.depth--
	return value, after[end+1:], err
}

// reference resolves the text between ${ and }.
func (x *Expansion[T]) reference(body string) (result T, err error) {
	written := "${" + body + "}"
	if m := filterReference.FindStringSubmatch(body); m != nil && x.Target.HasFilter(m[1]) {
		return x.Target.Outside(Reference{Written: written, Origin: Filter, Filter: m[1], Name: m[2] + m[3] + m[4]}, nil)
	}

	var fallback Fallback[T]
	name, fallbackText, hasFallback := cutFallback(body)
	if hasFallback {
		fallback = func() (T, error) { return x.expand(fallbackText) }
	}
	resolve := func(name string) (T, error) { return x.lookUp(written, name, fallback) }
	if !strings.Contains(name, "${") {
		return resolve(name)
	}
	inner, err := x.expand(name)
	if err != nil {
		return result, err
	}
	return x.Target.Named(written, inner, fallback, resolve)
}

// lookUp resolves a name, which may have a prefix.
func (x *Expansion[T]) lookUp(written, name string, fallback Fallback[T]) (T, error) {
	r := Reference{Written: written, Name: name}
	prefix, rest, isPrefixed := strings.Cut(name, ":")
	if isPrefixed {
		r.Origin = originOfPrefix[strings.ToLower(prefix)]
		r.Name = rest
	}

	// Whatever the prefix, Flume next tries a key of that name, and only then the fallback.
	// But port = ${env:port} is no circle.
	value, isKey := x.Target.Key(r.Name)
	if isKey && (!isPrefixed || !x.IsExpanding(r.Name)) {
		fallback = func() (T, error) { return x.Value(r.Name, value) }
		if r.Origin == Bare {
			return fallback()
		}
	}
	return x.Target.Outside(r, fallback)
}
