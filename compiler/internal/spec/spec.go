// Package spec learns what keys a component has by reading its Config struct.
// The tags and directives are described in docs/internals/writing-a-component.md.
//
// It reads syntax and does no type checking, so it needs no Go toolchain, and
// stock components and plug-ins take the same path.
package spec

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Runtime is the import path that every runtime package begins with.
const Runtime = "github.com/flumec/flumec/runtime/"

// The kinds of component that the compiler wires itself.
const (
	Source       = "source"
	Channel      = "channel"
	Sink         = "sink"
	Interceptor  = "interceptor"
	Selector     = "selector"
	Processor    = "processor"
	ConfigFilter = "configfilter"
)

// The nested kinds that a plug-in or a Java class may have.
const (
	Serializer   = "serializer"
	Deserializer = "deserializer"
	Handler      = "handler"
)

// Component is one type of component.
type Component struct {
	Kind        string
	Names       []string // aliases and class names; the first is the one shown
	Path        string   // the package's import path
	PackageName string
	Doc         string
	Rules       []Rule
	Class       *Class // nil unless it is a Java class
	Traits

	catalog *Catalog
	config  *Struct
}

// Name returns the name to show.
func (c *Component) Name() string { return c.Names[0] }

// IsPlugin reports whether c is a user's.
func (c *Component) IsPlugin() bool { return !strings.HasPrefix(c.Path, Runtime) }

// Matches reports whether name is a type value for c.
func (c *Component) Matches(name string) bool { return matches(c.Names, name) }

func matches(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool {
		return n == name || !strings.Contains(n, ".") && strings.EqualFold(n, name)
	})
}

// Action is what a Rule does with a key.
type Action string

// The actions.
const (
	Ignore Action = "ignore"
	Warn   Action = "warn"
	Refuse Action = "refuse"
)

// Rule covers keys that are Flume's but that no field honours.
type Rule struct {
	Action Action
	Keys   []string // each may end in *, or in =value
	Why    string
}

// Covers reports whether the rule applies to a key with a value. If a field has
// read the key, only a rule for that very value does.
func (r Rule) Covers(key, value string, read bool) bool {
	return slices.ContainsFunc(r.Keys, func(pattern string) bool {
		pattern, only, valued := strings.Cut(pattern, "=")
		if valued && !strings.EqualFold(only, value) || !valued && read {
			return false
		}
		prefix, open := strings.CutSuffix(pattern, "*")
		return key == pattern || open && strings.HasPrefix(key, prefix)
	})
}

// Concerns reports whether the rule applies to some value of a key.
func (r Rule) Concerns(key string) bool {
	return slices.ContainsFunc(r.Keys, func(pattern string) bool {
		_, value, _ := strings.Cut(pattern, "=")
		return r.Covers(key, value, false)
	})
}

// TypeName is a named Go type.
type TypeName struct {
	Path, Package, Name string
}

// Struct is a Config, or a struct within one.
type Struct struct {
	TypeName
	Fields []*Field
}

// Field returns the field at a path, such as "BatchSize" or "Storage.DataDirs", or nil.
func (s *Struct) Field(path string) *Field {
	name, rest, isDeeper := strings.Cut(path, ".")
	for _, f := range s.Fields {
		switch {
		case f.Name != name:
		case !isDeeper:
			return f
		case f.Type == Inline:
			return f.Struct.Field(rest)
		}
	}
	return nil
}

// fieldPaths returns every path for which Field has a result.
func (s *Struct) fieldPaths() (paths []string) {
	for _, f := range s.Fields {
		paths = append(paths, f.paths()...)
	}
	return paths
}

// paths returns the field's name, and the paths of the fields inside it.
func (f *Field) paths() []string {
	paths := []string{f.Name}
	if f.Type == Inline {
		for _, inner := range f.Struct.fieldPaths() {
			paths = append(paths, f.Name+"."+inner)
		}
	}
	return paths
}

// Type is how a field's value is read.
type Type uint8

// The types. Those up to List are plain, and may be late values.
const (
	String Type = iota
	Bool
	Int
	Int64
	Float
	Duration
	List
	Charset
	Matcher
	Searcher
	Replacement
	TimeParser
	TimeFormatter
	Template
	FilePattern
	Morphline
	Inline   // a struct
	Elements // a slice of structs
	Nested   // a component
)

// Plain reports whether t is a string, a number or the like.
func (t Type) Plain() bool { return t <= List }

// Flag is a word of the tag "flags".
type Flag string

// The flags.
const (
	Required     Flag = "required"
	Secret       Flag = "secret"
	Batch        Flag = "batch"
	BatchLimit   Flag = "batch-limit"
	Command      Flag = "command"
	Preserves    Flag = "preserves"
	State        Flag = "state"
	Identity     Flag = "identity"
	Place        Flag = "place"
	Path         Flag = "path"
	Header       Flag = "header"
	Early        Flag = "early"
	Shell        Flag = "shell"
	Quoted       Flag = "quoted"
	Fallback     Flag = "fallback"
	Whole        Flag = "whole"
	DotAll       Flag = "dotall"
	Simple       Flag = "simple"
	Skips        Flag = "skips"
	ElementName  Flag = "name"
	ElementValue Flag = "value"
	FlumeVersion Flag = "flume-version"
)

var allFlags = []Flag{
	Required, Secret, Batch, BatchLimit, Command, Preserves, State, Identity, Place, Path, Header, Early, Shell, Quoted,
	Fallback, Whole, DotAll, Simple, Skips, ElementName, ElementValue, FlumeVersion,
}

// Field is one field of a struct, and the key that it is read from.
type Field struct {
	Name    string
	Doc     string
	Type    Type
	Named   *TypeName // of a plain field whose type has a name
	Pointer bool
	Struct  *Struct // of Inline and Elements

	Keys     []string // the key, then its older spellings
	Default  string   // empty if there is none
	Unit     string
	Min, Max int64
	HasRange bool // whether the tags gave both Min and Max
	AtMost   string
	OneOf    []string
	Sep      string
	When     string
	Of       string
	Clock    string
	NoCase   string
	Flags    []Flag

	Kind   string
	Prefix *string
	None   []string
	Pick   *regexp.Regexp
	Fixed  string // the tag "type"
}

// Has reports whether the field has a flag.
func (f *Field) Has(flag Flag) bool { return slices.Contains(f.Flags, flag) }

// ChoosesNone reports whether name leaves a nested component out.
func (f *Field) ChoosesNone(name string) bool { return matches(f.None, name) }

// KeyPrefix returns what goes before the keys of an inline struct or a nested component.
func (f *Field) KeyPrefix() string {
	switch {
	case f.Prefix != nil:
		return *f.Prefix
	case f.Type == Nested:
		return f.Keys[0] + "."
	}
	return ""
}

// TimeUnit returns the unit of a duration, or 0 if it has none.
func (f *Field) TimeUnit() time.Duration {
	return map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "min": time.Minute}[f.Unit]
}
