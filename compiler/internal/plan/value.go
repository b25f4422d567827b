package plan

import (
	"strings"
	"time"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/datetime"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/escape"
	"github.com/flumec/flumec/compiler/internal/morphline"
	"github.com/flumec/flumec/compiler/internal/regex"
	"github.com/flumec/flumec/compiler/internal/spec"
	rtregex "github.com/flumec/flumec/runtime/regex"
)

// Setting is the value of one field.
type Setting struct {
	Field *spec.Field
	// Key is the whole key: as the file spells it, or else its newest spelling.
	Key string
	// Name is Key without the agent and the component.
	Name string
	// Spellings are all the keys that it may be read from, in whole. It has none if it is idle.
	Spellings []string
	// Derived is set if another component's setting has gone into it, or it into one.
	Derived bool
	// Given is set if the file has the key.
	Given bool
	// Span is the value's place, or the component's if the file lacks the key.
	Span diag.Span
	// Text is the value or the default, after substitution.
	Text Text
	// Value is nil if the key is absent and has no default, or has an error.
	Value Value
}

// As returns a setting's value, if it is there and is a T. A late value is a
// Text, whatever the field's type. The setting may be nil.
func As[T Value](s *Setting) (value T, ok bool) {
	if s != nil {
		value, ok = s.Value.(T)
	}
	return value, ok
}

// IsTrue reports whether a setting is known to be true. It may be nil.
func (s *Setting) IsTrue() bool { return s != nil && s.Value == Bool(true) }

// Nested returns the component that a setting has chosen, or nil.
func (s *Setting) Nested() *Component {
	component, _ := s.Value.(*Component)
	return component
}

func (s *Setting) records() []*Record {
	switch v := s.Value.(type) {
	case *Record:
		return []*Record{v}
	case *Component:
		return []*Record{v.Record}
	case Elements:
		return v
	}
	return nil
}

// Value is one of the types below, or a *Record or a *Component.
type Value interface{ value() }

// The values.
type (
	// String is plain text.
	String string
	// Bool is true or false.
	Bool bool
	// Int is a whole number.
	Int int64
	// Float is a number with a fraction.
	Float float64
	// Duration is a length of time.
	Duration time.Duration
	// List is several pieces of text.
	List []string
	// Elements is a slice of structs.
	Elements []*Record
	// Charset is a character encoding.
	Charset struct{ charset.Entry }
	// Regex is a regular expression and the question that it answers.
	Regex struct {
		*regex.Pattern
		Use regex.Use
	}
	// Replacement is what takes the place of a match.
	Replacement rtregex.Replacement
	// TimePattern is a Joda or SimpleDateFormat pattern.
	TimePattern struct{ *datetime.Pattern }
	// Template is text with escapes. Its parts are those of the setting's Text.
	Template struct{ *escape.Template }
	// Morphline is a morphline file, compiled.
	Morphline struct{ *morphline.Program }
	// FilePattern is a folder and a pattern for names in it.
	FilePattern struct {
		Dir      Text
		Name     *regex.Pattern
		NameText string
	}
)

func (String) value()      {}
func (Bool) value()        {}
func (Int) value()         {}
func (Float) value()       {}
func (Duration) value()    {}
func (List) value()        {}
func (Elements) value()    {}
func (Charset) value()     {}
func (Regex) value()       {}
func (Replacement) value() {}
func (TimePattern) value() {}
func (Template) value()    {}
func (FilePattern) value() {}
func (Morphline) value()   {}
func (Text) value()        {}
func (*Record) value()     {}

// Text is literal text and late values.
type Text []Part

// Part is literal text or, if Late is set, the reference as it was written.
type Part struct {
	Text string
	Late *Late
}

// Origin is where a late value comes from.
type Origin uint8

// The origins.
const (
	Env    Origin = iota
	Sys           // a -D property
	Filter        // a config filter
	Date          // the time of the start; Name is the pattern
	// Bare is ${NAME}, which is an environment variable only if the agent is
	// started with Flume's old switch, and otherwise stays as it is.
	Bare
	Key  // one of the file's keys, whose name holds a late value
	File // a key of the host's file, in a configurable agent
)

// The parts of a key's value that a late value of the origin File may be, beside the pieces of a template.
const (
	WholeValue    = -1
	FolderOfValue = -2
)

// Late is a value that the agent looks up when it starts.
type Late struct {
	Origin Origin
	Name   string
	Filter string
	Time   *datetime.Pattern
	Piece  int // for File
	// For a Key: its name, and the keys that it may turn out to be.
	KeyName Text
	Choices []Choice
	// Fallback, if not nil, is the value when the lookup finds nothing.
	Fallback Text
}

// Choice is a key that a late value may name.
type Choice struct {
	Key   string
	Value Text
}

// Literal returns text with no late value.
func Literal(s string) Text { return Text{{Text: s}} }

// String returns the text with its references as they were written.
func (t Text) String() string {
	var s strings.Builder
	for _, p := range t {
		s.WriteString(p.Text)
	}
	return s.String()
}

// Lates returns the late values, with those within them.
func (t Text) Lates() (all []*Late) {
	for _, p := range t {
		if p.Late != nil {
			all = append(append(all, p.Late), p.Late.Fallback.Lates()...)
			all = append(all, p.Late.KeyName.Lates()...)
			for _, choice := range p.Late.Choices {
				all = append(all, choice.Value.Lates()...)
			}
		}
	}
	return all
}

// IsLate reports whether any part is a late value.
func (t Text) IsLate() bool { return len(t.Lates()) > 0 }

// Append returns t and then more, with neighbouring literal parts joined.
func (t Text) Append(more ...Part) Text {
	for _, p := range more {
		if last := len(t) - 1; p.Late == nil && last >= 0 && t[last].Late == nil {
			t[last].Text += p.Text
		} else if p.Text != "" {
			t = append(t, p)
		}
	}
	return t
}
