// Package setting reads plain values as Flume does. The compiler uses it for the
// values in a file, and an agent for those that it learns when it starts.
package setting

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Trim removes blanks and control characters from both ends, as Flume does, and
// also no-break spaces and the like, which nobody can see.
func Trim(text string) string { return strings.TrimFunc(text, IsBlank) }

// IsBlank reports whether r is one of the characters that Trim removes.
func IsBlank(r rune) bool {
	return r <= ' ' || unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

// Bool reads true or false in any case. With an error it returns false, which is
// what Flume makes of every other word.
func Bool(text string) (bool, error) {
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		return false, errors.New("is neither true nor false")
	}
	return strings.EqualFold(text, "true"), nil
}

// Int reads a decimal number from low to high.
func Int(text string, low, high int64) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, errors.New("is not a whole number")
	case n < low || err != nil && n < 0:
		return 0, fmt.Errorf("must be at least %d", low)
	case n > high || err != nil:
		return 0, fmt.Errorf("must be at most %d", high)
	}
	return n, nil
}

// Float reads a finite decimal number, which may end in Java's f or d.
func Float(text string) (float64, error) {
	if last := len(text) - 1; last > 0 && strings.IndexByte("fFdD", text[last]) >= 0 {
		text = text[:last]
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return 0, errors.New("is not a number")
	}
	return f, nil
}

// Longest is the longest duration. People write huge numbers to mean "never",
// and this one can still be added to a time, or doubled.
const Longest = 100 * 365 * 24 * time.Hour

// Duration returns n units, or Longest if that is less.
func Duration(n int64, unit time.Duration) time.Duration {
	if limit := int64(Longest / unit); n > limit || n < -limit {
		return Longest * time.Duration(max(min(n, 1), -1))
	}
	return time.Duration(n) * unit
}

// OneOf returns the choice that text spells, in any case.
func OneOf(text string, choices ...string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
}

// List splits text at sep, or at blanks if sep is empty. Items are trimmed, and
// empty ones left out.
func List(text, sep string) []string {
	if sep == "" {
		return strings.FieldsFunc(text, IsBlank)
	}
	var items []string
	for item := range strings.SplitSeq(text, sep) {
		if item = Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
