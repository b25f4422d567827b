package spec

import (
	"errors"
	"fmt"
	"go/ast"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var tagNames = []string{
	"key", "default", "unit", "min", "max", "atmost", "oneof", "sep", "when", "of", "clock", "nocase", "flags",
	"kind", "prefix", "none", "pick", "type",
}

// foreignTags belong to encoders that a plug-in may also use its Config with.
var foreignTags = []string{"json", "yaml", "toml", "xml"}

// onePair matches the first name:"value" of a tag. reflect.StructTag cannot list
// the names, and passes over a malformed tag in silence.
var onePair = regexp.MustCompile(`^([^\s:"]+):("(?:[^"\\]|\\.)*")(?:\s+|$)`)

// tags are those of a field, by name.
type tags map[string]string

// tagError is a mistake in the tags of a field.
type tagError struct{ error }

func parseTags(literal *ast.BasicLit) (tags, error) {
	if literal == nil {
		return nil, nil
	}
	text, _ := strconv.Unquote(literal.Value) // It has been parsed as a literal.
	text = strings.TrimSpace(text)

	all := tags{}
	for text != "" {
		pair := onePair.FindStringSubmatch(text)
		if pair == nil {
			return nil, fmt.Errorf(`cannot read the tags from %s; write name:"value", with spaces between tags`, text)
		}
		text = text[len(pair[0]):]

		name := pair[1]
		if slices.Contains(foreignTags, name) {
			continue
		}
		if !slices.Contains(tagNames, name) {
			return nil, unknown("tag", name, tagNames)
		}
		if _, isRepeated := all[name]; isRepeated {
			return nil, fmt.Errorf("the tag %s is there twice", name)
		}
		value, err := strconv.Unquote(pair[2])
		if err != nil {
			return nil, fmt.Errorf("the tag %s is no Go string; write each backslash twice", name)
		}
		all[name] = value
	}
	return all, nil
}

// setTags fills in a field whose type is known.
func (f *Field) setTags(t tags) error {
	f.Keys = strings.Fields(t["key"])
	f.Default = t["default"]
	f.Unit = t["unit"]
	f.AtMost = t["atmost"]
	f.OneOf = strings.Fields(t["oneof"])
	f.Sep = t["sep"]
	f.When = t["when"]
	f.Of = t["of"]
	f.Clock = t["clock"]
	f.NoCase = t["nocase"]
	f.None = strings.Fields(t["none"])
	f.Fixed = t["type"]
	if prefix, given := t["prefix"]; given {
		f.Prefix = &prefix
	}
	if err := errors.Join(f.setPick(t["pick"]), f.setFlags(t["flags"]), f.setBounds(t)); err != nil {
		return err
	}

	needsKey := f.Type != Inline && !f.Has(ElementName) && !f.Has(ElementValue) && !f.Has(FlumeVersion)
	switch {
	case needsKey && len(f.Keys) == 0:
		return errors.New("it needs the tag key")
	case f.Type == Duration && f.TimeUnit() == 0:
		return errors.New("a duration needs a unit of ms, s or min")
	case f.Type == Replacement && f.Of == "":
		return errors.New("a replacement needs the tag of")
	}
	return nil
}

func (f *Field) setPick(pattern string) error {
	if pattern == "" {
		return nil
	}
	pick, err := regexp.Compile(pattern)
	if err != nil || pick.NumSubexp() == 0 {
		return errors.Join(errors.New("pick needs a pattern with a group"), err)
	}
	f.Pick = pick
	return nil
}

func (f *Field) setFlags(words string) error {
	var known []string
	for _, flag := range allFlags {
		known = append(known, string(flag))
	}
	for word := range strings.FieldsSeq(words) {
		if !slices.Contains(known, word) {
			return unknown("flag", word, known)
		}
		f.Flags = append(f.Flags, Flag(word))
	}
	return nil
}

func (f *Field) setBounds(t tags) error {
	f.Min, f.Max = math.MinInt64, math.MaxInt64
	if f.Type == Int { // Java's int, which fits Go's on any machine
		f.Min, f.Max = math.MinInt32, math.MaxInt32
	}
	low, hasMin := t["min"]
	high, hasMax := t["max"]
	f.HasRange = hasMin && hasMax

	var minErr, maxErr error
	if hasMin {
		f.Min, minErr = strconv.ParseInt(low, 10, 64)
	}
	if hasMax {
		f.Max, maxErr = strconv.ParseInt(high, 10, 64)
	}
	return errors.Join(minErr, maxErr)
}

// checkReferences makes sure that each tag which names a field has one. Outer is
// the earlier fields of the structs around s, and config is the outermost struct.
func (s *Struct) checkReferences(config *Struct, outer []string) error {
	var earlier []string
	for _, f := range s.Fields {
		reachable := slices.Concat(outer, earlier)
		condition, _, _ := strings.Cut(f.When, "=")
		references := []struct {
			tag, field string
			choices    []string
		}{
			{"atmost", f.AtMost, earlier},
			{"of", f.Of, earlier},
			{"nocase", f.NoCase, earlier},
			{"when", condition, reachable},
			{"clock", f.Clock, config.fieldPaths()},
		}
		for _, r := range references {
			if r.field != "" && !slices.Contains(r.choices, r.field) {
				return fmt.Errorf("field %s of %s: its tag %s names an %w", f.Name, s.Name, r.tag, unknown("or later field", r.field, r.choices))
			}
		}
		if f.Struct != nil {
			if err := f.Struct.checkReferences(config, reachable); err != nil {
				return err
			}
		}
		earlier = append(earlier, f.paths()...)
	}
	return nil
}
