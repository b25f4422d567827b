// Package shape describes the files that a configurable agent can run. The compiler makes a
// Shape from one file, and the agent compares each host's file with it.
package shape

import (
	"regexp"
	"strings"

	"github.com/flumec/flumec/runtime/charset"
)

// Shape sorts the keys of an agent, which are given without the agent's name.
type Shape struct {
	Encoding charset.Charset
	// Plain keys may have any value, or be left out.
	Plain []Plain
	// Fixed keys were compiled, so a file must have them with the same values.
	Fixed []Fixed
	// Unused keys had no effect in the file that the agent was built from, and have none now.
	Unused []string
}

// Plain is a key whose value the agent reads at its start.
type Plain struct {
	Keys    []string // its spellings, of which the first one present wins
	Default string
	// Required is set if the key must have a value.
	Required bool
	// Lenient is set if Flume puts up with a bad value, which is then only a warning.
	Lenient bool

	// These limit a value of which a part was compiled.

	// Pick is a pattern whose group chooses a component, and Picked is what it chose.
	Pick, Picked string
	// Template is the pieces of a template, as SplitEscapes gives them. Free stands for any text.
	Template []string
	// FileName is the pattern that follows the last slash.
	FileName string
}

// Free stands for a piece of a template that a host may change. No real piece is a lone NUL.
const Free = "\x00"

// Fixed is a key and the value that was compiled.
type Fixed struct {
	Key, Value string
	// Words is set if blanks only separate words, and AnyCase if their case does not matter.
	Words, AnyCase bool
}

// Admits reports whether a value means the same.
func (f Fixed) Admits(value string) bool {
	built := f.Value
	if f.Words {
		built = strings.Join(strings.Fields(built), " ")
		value = strings.Join(strings.Fields(value), " ")
	}
	return value == built || f.AnyCase && strings.EqualFold(value, built)
}

var escape = regexp.MustCompile(`%\{[\w.-]+\}|%\[\w+\]|%[\w%]`)

// SplitEscapes returns text, an escape, text and so on. It begins and ends with text, which may be empty.
func SplitEscapes(template string) (pieces []string) {
	end := 0
	for _, at := range escape.FindAllStringIndex(template, -1) {
		pieces = append(pieces, template[end:at[0]], template[at[0]:at[1]])
		end = at[1]
	}
	return append(pieces, template[end:])
}

// Picked returns what a pattern's group takes from a value, in lower case, or "".
func Picked(pick, value string) string {
	match := regexp.MustCompile(pick).FindStringSubmatch(value)
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}
