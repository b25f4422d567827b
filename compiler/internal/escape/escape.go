// Package escape compiles text with Flume's escapes, such as
// /logs/%Y%m%d/%{host}, to Go.
package escape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// Part is a stretch of a template. If Late is set, it is a string expression
// that is known when the agent starts. Its value is literal text, and Text only
// stands for it in offsets.
type Part struct {
	Text string
	Late jen.Code
}

// Error is a mistake in a template, or a warning about one.
type Error struct {
	Offset int // in bytes, within the Text of all parts joined
	Msg    string
}

func (e *Error) Error() string { return e.Msg }

// Template is a valid template.
type Template struct {
	items    []item
	warnings []*Error
}

type kind uint8

const (
	literal  kind = iota // value is the text
	late                 // code is the text
	calendar             // value is a SimpleDateFormat pattern
	seconds              // %s
	millis               // %t
	header               // value is the name
	host                 // value is the runtime's function
)

type item struct {
	kind   kind
	value  string
	code   jen.Code
	source string // as written
}

var patterns = map[byte]string{
	'Y': "yyyy", 'y': "yy", 'm': "MM", 'n': "M", 'b': "MMM", 'B': "MMMM",
	'd': "dd", 'e': "d", 'j': "DDD", 'a': "EEE", 'A': "EEEE",
	'H': "HH", 'k': "H", 'I': "hh", 'l': "h", 'p': "a", 'M': "mm", 'S': "ss", 'z': "Z",
	'D': "MM/dd/yy", 'c': "EEE MMM d HH:mm:ss yyyy",
}

// strftime has what people mean by some escapes that Flume lacks.
var strftime = map[byte]string{'F': "%Y-%m-%d", 'T': "%H:%M:%S", 'R': "%H:%M", 'h': "%H"}

var hostLookups = map[string]string{"localhost": "Hostname", "ip": "IP", "fqdn": "FQDN"}

const wordChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Parse checks a template. No escape reaches across a late part. An error is an
// *Error.
func Parse(parts []Part) (*Template, error) {
	t := &Template{}
	offset := 0
	for i := 0; i < len(parts); {
		if p := parts[i]; p.Late != nil {
			t.items = append(t.items, item{kind: late, code: p.Late, source: "${...}"})
			offset += len(p.Text)
			i++
			continue
		}
		var text strings.Builder
		for ; i < len(parts) && parts[i].Late == nil; i++ {
			text.WriteString(parts[i].Text)
		}
		if err := t.parseText(text.String(), offset); err != nil {
			return nil, err
		}
		offset += text.Len()
	}
	return t, nil
}

func (t *Template) parseText(text string, offset int) error {
	for text != "" {
		n := strings.IndexByte(text, '%')
		if n < 0 {
			n = len(text)
		}
		if n > 0 {
			t.addText(text[:n], text[:n])
		} else {
			var err error
			if n, err = t.parseEscape(text, offset); err != nil {
				return err
			}
		}
		text, offset = text[n:], offset+n
	}
	return nil
}

// parseEscape reads what begins at a percent sign, and returns its length.
func (t *Template) parseEscape(text string, offset int) (int, error) {
	add := func(k kind, value string, n int) (int, error) {
		t.items = append(t.items, item{kind: k, value: value, source: text[:n]})
		return n, nil
	}
	warn := func(format string, args ...any) {
		t.warnings = append(t.warnings, &Error{Offset: offset, Msg: fmt.Sprintf(format, args...)})
	}
	if name := enclosed(text, "%{", wordChars+".-", "}"); name != "" {
		return add(header, name, len(name)+3)
	}
	if word := enclosed(text, "%[", wordChars, "]"); word != "" {
		lookup, ok := hostLookups[strings.ToLower(word)]
		if !ok {
			return 0, &Error{Offset: offset, Msg: fmt.Sprintf(
				"unknown escape %%[%s]: write %%[localhost], %%[IP] or %%[FQDN] for this host, or %%{%s} for a header", word, word)}
		}
		return add(host, lookup, len(word)+3)
	}
	var c byte
	if len(text) > 1 {
		c = text[1]
	}
	switch {
	case c == '%':
		t.addText("%", "%%")
		return 2, nil
	case c == 's':
		return add(seconds, "", 2)
	case c == 't':
		return add(millis, "", 2)
	case patterns[c] != "":
		return add(calendar, patterns[c], 2)
	case strftime[c] != "":
		warn("%%%c is not one of Flume's escapes, and expands to nothing: did you mean %s?", c, strftime[c])
		return 2, nil
	case strings.IndexByte(wordChars, c) >= 0:
		warn("%%%c is not one of Flume's escapes, and expands to nothing: write %%%% for a percent sign", c)
		return 2, nil
	case c == '{':
		warn("this %%{ stays as text: it needs a header's name, of letters, digits, '_', '.' and '-', and then }")
	}
	t.addText("%", "%")
	return 1, nil
}

// enclosed returns the run of chars between open, at the start of text, and end.
func enclosed(text, open, chars, end string) string {
	inner, ok := strings.CutPrefix(text, open)
	if !ok {
		return ""
	}
	rest := strings.TrimLeft(inner, chars)
	if !strings.HasPrefix(rest, end) {
		return ""
	}
	return inner[:len(inner)-len(rest)]
}

func (t *Template) addText(text, source string) {
	if n := len(t.items); n > 0 && t.items[n-1].kind == literal {
		t.items[n-1].value += text
		t.items[n-1].source += source
		return
	}
	t.items = append(t.items, item{kind: literal, value: text, source: source})
}

// Warnings returns the escapes that expand to nothing, or stay as text though
// they look like a header's.
func (t *Template) Warnings() []*Error { return t.warnings }

// Headers returns the names in %{...}, each once, in order.
func (t *Template) Headers() []string {
	var names []string
	for _, it := range t.items {
		if it.kind == header && !slices.Contains(names, it.value) {
			names = append(names, it.value)
		}
	}
	return names
}

// NeedsTimestamp reports whether the template uses the event's time, which is the
// timestamp header unless the local clock stands in for it.
func (t *Template) NeedsTimestamp() bool {
	return slices.ContainsFunc(t.items, func(it item) bool {
		return it.kind == calendar || it.kind == seconds || it.kind == millis
	})
}
