// Package delimiter reads the hive sink's serializer.delimiter, for the sink and for the compiler.
package delimiter

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Delimiter is what separates the fields of a body.
type Delimiter struct {
	text    []byte
	pattern *regexp.Regexp // nil if text is all that it matches
}

// javaEscape finds the escapes of a pattern, and the digits of those that Go spells otherwise.
var javaEscape = regexp.MustCompile(`(?s)\\(?:u[0-9a-fA-F]{4}|.)`)

// Unquote drops one pair of enclosing quotes.
func Unquote(text, quote string) string {
	if len(text) >= 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
		return text[1 : len(text)-1]
	}
	return text
}

// Parse reads a setting. One character stands for itself, and more are a regular expression.
func Parse(setting string) (Delimiter, error) {
	text := Unquote(setting, `"`)
	if utf8.RuneCountInString(text) == 1 {
		return Delimiter{text: []byte(text)}, nil
	}
	pattern, err := regexp.Compile(javaEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if digits, ok := strings.CutPrefix(escape, `\u`); ok {
			return `\x{` + digits + `}`
		}
		return escape
	}))
	switch {
	case err != nil:
		return Delimiter{}, fmt.Errorf("the delimiter %q is a regular expression that this sink cannot use: %w", text, err)
	case pattern.MatchString(""):
		return Delimiter{}, fmt.Errorf("the delimiter %q is a regular expression that matches empty text", text)
	case strings.Contains(text, "&&") && strings.Contains(text, "["):
		return Delimiter{}, fmt.Errorf("the delimiter %q intersects classes, which this sink cannot do", text)
	}
	if literal, complete := pattern.LiteralPrefix(); complete && !strings.Contains(text, "^") {
		return Delimiter{text: []byte(literal)}, nil
	}
	return Delimiter{pattern: pattern}, nil
}

// Split appends the first n fields of body to fields, or as many as it has.
func (d Delimiter) Split(fields [][]byte, body []byte, n int) [][]byte {
	if d.pattern != nil {
		start, matches := 0, d.pattern.FindAllIndex(body, n)
		for _, match := range matches {
			fields, start = append(fields, body[start:match[0]]), match[1]
		}
		if len(matches) < n {
			fields = append(fields, body[start:])
		}
		return fields
	}
	for more := true; more && n > 0; n-- {
		var field []byte
		field, body, more = bytes.Cut(body, d.text)
		fields = append(fields, field)
	}
	return fields
}
