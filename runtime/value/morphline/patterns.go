package morphline

import (
	"bytes"
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Literal returns a searcher for plain text, which is not empty.
func Literal(text string) regex.Searcher { return &literal{text: []byte(text)} }

type literal struct {
	text  []byte
	spans [2]int
}

func (l *literal) Search(s []byte, from int) ([]int, error) {
	at := bytes.Index(s[from:], l.text)
	if at < 0 {
		return nil, nil
	}
	l.spans = [2]int{from + at, from + at + len(l.text)}
	return l.spans[:], nil
}

// First returns a searcher that finds only the first match of re.
func First(re regex.Searcher) regex.Searcher { return first{re} }

type first struct{ re regex.Searcher }

func (f first) Search(s []byte, from int) ([]int, error) {
	if from > 0 {
		return nil, nil
	}
	return f.re.Search(s, 0)
}

// search is re.Search that raises its error.
func (r *Record) search(re regex.Searcher, text []byte, from int) []int {
	spans, err := re.Search(text, from)
	if err != nil {
		r.Raise(err)
		return nil
	}
	return spans
}

// searchAfter finds the match that follows one.
func (r *Record) searchAfter(re regex.Searcher, text []byte, start, end int) []int {
	switch {
	case r.Raised() || start == len(text):
		return nil
	case start == end:
		end = regex.Next(text, end)
	}
	return r.search(re, text, end)
}

// Grok is the command grok.
type Grok struct {
	Expressions []GrokExpression
	// Once and All say how many of a field's values must match. With neither, one or more.
	Once, All       bool
	FindSubstrings  bool
	AddEmptyStrings bool
}

// GrokExpression is a pattern for a field, and the fields that its groups are added to.
type GrokExpression struct {
	Field   string
	Pattern regex.Searcher
	Groups  []Group
}

// Group names a group of a pattern.
type Group struct {
	Number int
	Field  string
}

// Apply runs the command. If it fails, the record is as it was.
func (c *Grok) Apply(r *Record) bool {
	input := r.Fields
	for i := range c.Expressions {
		x := &c.Expressions[i]
		values, matched := 0, 0
		for _, f := range input {
			if f.Name == x.Field {
				if values++; c.extract(r, x, r.Text(f.Value)) {
					matched++
				}
			}
		}
		if r.Raised() || c.All && matched < values || !c.All && matched == 0 || c.Once && matched > 1 {
			r.Fields = r.Fields[:len(input)]
			return false
		}
	}
	return true
}

func (c *Grok) extract(r *Record, x *GrokExpression, text []byte) (matched bool) {
	for spans := r.search(x.Pattern, text, 0); spans != nil; spans = r.searchAfter(x.Pattern, text, spans[0], spans[1]) {
		for _, g := range x.Groups {
			if start, end := spans[2*g.Number], spans[2*g.Number+1]; start >= 0 && (end > start || c.AddEmptyStrings) {
				r.add(g.Field, Value{Text, text[start:end]})
			}
		}
		if matched = true; !c.FindSubstrings || x.Groups == nil {
			break
		}
	}
	return matched
}

// Split is the command split.
type Split struct {
	Input     string
	Separator regex.Searcher
	// Output gets every piece, unless Columns names a field for each. An empty name skips one.
	Output  string
	Columns []string

	Limit                 int
	Trim, AddEmptyStrings bool
}

// Apply runs the command.
func (c *Split) Apply(r *Record) bool {
	return r.each(c.Input, func(v Value) bool {
		c.split(r, r.Text(v))
		return true
	})
}

func (c *Split) split(r *Record, text []byte) {
	trim := func(piece []byte) []byte {
		if c.Trim {
			return bytes.TrimSpace(piece)
		}
		return piece
	}
	spans := r.search(c.Separator, text, 0)
	for start, n, last := 0, 0, false; !last && (c.Columns == nil || n < len(c.Columns)); {
		if spans != nil && spans[1] == start { // An empty match at the start of a piece ends nothing.
			spans, last = r.searchAfter(c.Separator, text, start, start), start == len(text)
			continue
		}
		piece, rest := text[start:], text[start:]
		if last = spans == nil; !last {
			piece, start = text[start:spans[0]], spans[1]
			spans = r.searchAfter(c.Separator, text, spans[0], spans[1])
		}
		if piece = trim(piece); len(piece) == 0 && c.Columns == nil && !c.AddEmptyStrings {
			continue
		}
		if n++; n == c.Limit {
			piece, last = trim(rest), true
		}
		switch {
		case c.Columns == nil:
			r.add(c.Output, Value{Text, piece})
		case c.Columns[n-1] != "" && (len(piece) > 0 || c.AddEmptyStrings):
			r.add(c.Columns[n-1], Value{Text, piece})
		}
	}
}

// SplitKeyValue is the command splitKeyValue.
type SplitKeyValue struct {
	Input, Prefix         string
	Separator             regex.Searcher
	Trim, AddEmptyStrings bool

	name  []byte
	names event.Names
}

// Apply runs the command.
func (c *SplitKeyValue) Apply(r *Record) bool {
	return r.each(c.Input, func(v Value) bool {
		key, value := r.Text(v), []byte(nil)
		if spans := r.search(c.Separator, key, 0); spans != nil {
			key, value = key[:spans[0]], key[spans[1]:]
		}
		if c.Trim {
			key, value = trimControls(key), trimControls(value)
		}
		if len(value) > 0 || c.AddEmptyStrings {
			c.name = append(append(c.name[:0], c.Prefix...), key...)
			r.add(c.names.Intern(c.name), Value{Text, value})
		}
		return true
	})
}

// trimControls is Java's String.trim.
func trimControls(text []byte) []byte {
	return bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// FindReplace is the command findReplace.
type FindReplace struct {
	Field       string
	Pattern     regex.Searcher
	Replacement regex.Replacement
}

// Apply runs the command.
func (c *FindReplace) Apply(r *Record) bool {
	return r.change(c.Field, func(v Value) (Value, bool) {
		text := r.Text(v)
		result, matched, err := regex.ReplaceAll(r.run.scratch[:0], c.Pattern, text, c.Replacement)
		if matched {
			text = r.run.keep(result)
		}
		return Value{Text, text}, err == nil || r.Raise(err)
	})
}

// RemoveFields is the command removeFields.
type RemoveFields struct {
	Blacklist, Whitelist Names

	name []byte
}

// Names is a set of names of fields.
type Names struct {
	All      bool
	Literals []string
	Patterns []regex.Matcher
}

// Apply runs the command.
func (c *RemoveFields) Apply(r *Record) bool {
	r.Fields = slices.DeleteFunc(r.Fields, func(f Field) bool {
		return c.lists(r, &c.Blacklist, f.Name) && !c.lists(r, &c.Whitelist, f.Name)
	})
	return !r.Raised()
}

func (c *RemoveFields) lists(r *Record, names *Names, name string) bool {
	return names.All || slices.Contains(names.Literals, name) || slices.ContainsFunc(names.Patterns, func(re regex.Matcher) bool {
		c.name = append(c.name[:0], name...)
		found, err := re.Match(c.name)
		return found || err != nil && r.Raise(err)
	})
}
