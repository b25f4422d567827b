package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Longer text is no slip of the hand, and would be slow to compare.
const maxWord = 200

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// Fold removes the differences that people overlook: case, and how words are joined.
func Fold(s string) string { return punctuation.Replace(strings.ToLower(s)) }

// Nearest returns the first of the candidates that got is most likely a slip for.
// A short name that is as near to several, as c7 is to c1 and c2, has none.
func Nearest(got string, candidates []string) (nearest string, ok bool) {
	if len(got) > maxWord {
		return "", false
	}
	folded := Fold(got)
	best, tied := min(1+len(folded)/6, 3)+1, false
	for _, candidate := range candidates {
		other := Fold(candidate)
		if candidate == got || max(len(other)-len(folded), len(folded)-len(other)) > best {
			continue
		}
		distance := levenshtein.ComputeDistance(folded, other)
		if distance == 2 && swapped(folded, other) {
			distance = 1
		}
		if distance < best {
			nearest, best, tied = candidate, distance, false
		} else if distance == best && distance > 0 && other != Fold(nearest) {
			tied = true
		}
	}
	if nearest == "" || tied && len(folded) <= 3 {
		return "", false
	}
	return nearest, true
}

// swapped reports whether a is b with two neighbouring bytes exchanged.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
