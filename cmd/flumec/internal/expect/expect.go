// Package expect compares what flumec try prints with a file that a person keeps.
package expect

import (
	"fmt"
	"slices"
	"strings"
)

// Wildcard stands for any text within an expected line.
const Wildcard = "<any>"

// Compare returns a description of each event that differs. In want, indentation,
// blank lines, line endings and lines that begin with # do not count.
func Compare(want, got string) (differences []string) {
	wanted, printed := events(strings.TrimPrefix(want, "\uFEFF")), events(got)
	for i := range max(len(wanted), len(printed)) {
		var w, g []string
		if i < len(wanted) {
			w = wanted[i]
		}
		if i < len(printed) {
			g = printed[i]
		}
		if !slices.EqualFunc(w, g, matches) {
			differences = append(differences, fmt.Sprintf("expected:\n%s\nbut got:\n%s\n", block(w), block(g)))
		}
	}
	return differences
}

// events returns the lines of each event.
func events(text string) (all [][]string) {
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#':
		case len(all) == 0 || strings.HasPrefix(trimmed, "event "):
			all = append(all, []string{trimmed})
		default:
			all[len(all)-1] = append(all[len(all)-1], strings.TrimRight(line, " \t\r\n"))
		}
	}
	return all
}

func matches(pattern, line string) bool {
	parts := strings.Split(strings.TrimSpace(pattern), Wildcard)
	if line = strings.TrimSpace(line); len(parts) == 1 {
		return line == parts[0]
	}
	line, ok := strings.CutPrefix(line, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, line, ok = strings.Cut(line, part)
		}
	}
	return ok && strings.HasSuffix(line, parts[len(parts)-1])
}

func block(lines []string) string {
	if len(lines) == 0 {
		return "  no more events"
	}
	return "  " + strings.Join(lines, "\n  ")
}
