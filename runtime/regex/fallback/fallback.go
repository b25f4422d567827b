// Package fallback runs the few patterns for which flumec generates no code. It
// is a package of its own so that other agents do not link its engine.
package fallback

import (
	"slices"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/flumec/flumec/runtime/regex"
)

// Limits on the work for one input.
const (
	timeLimit  = time.Second
	stackSlots = 4 << 20
)

// A Regexp is a regex.Matcher and a regex.Searcher. It is not safe for concurrent use.
type Regexp struct {
	engine *regexp2.Regexp
	// afterEmpty searches after an empty match, where \G is out of reach.
	afterEmpty *regexp2.Regexp
	keep       func(regexp2.MatchView) bool

	runes    []rune
	offsets  []int // of each rune, and of the end
	spans    []int
	deadline time.Time
}

// New compiles a pattern that flumec has printed in the syntax of regexp2, and
// the same with each \G made to fail, or "" if it has none. It panics if either is invalid.
func New(pattern, withoutLastEnd string) *Regexp {
	re := &Regexp{engine: compile(pattern)}
	if re.afterEmpty = re.engine; withoutLastEnd != "" {
		re.afterEmpty = compile(withoutLastEnd)
	}
	re.keep = re.keepSpans
	return re
}

func compile(pattern string) *regexp2.Regexp {
	engine := regexp2.MustCompile(pattern, regexp2.OptionMaxBacktrackingStackSize(stackSlots))
	engine.MatchTimeout = timeLimit
	return engine
}

// Match reports whether the pattern matches anywhere in s.
func (re *Regexp) Match(s []byte) (bool, error) {
	spans, err := re.Search(s, 0)
	return spans != nil, err
}

// Search implements regex.Searcher.
func (re *Regexp) Search(s []byte, from int) ([]int, error) {
	re.runes, re.offsets, re.deadline = re.runes[:0], re.offsets[:0], time.Time{}
	for i := 0; i < len(s); {
		r, next := regex.Decode(s, i)
		re.runes, re.offsets, i = append(re.runes, r), append(re.offsets, i), next
	}
	re.offsets = append(re.offsets, len(s))
	return re.search(re.engine, from)
}

// Resume searches on in the input of the last Search, which has found a match.
func (re *Regexp) Resume(_ []byte, from int) ([]int, error) {
	if now := time.Now(); re.deadline.IsZero() {
		re.deadline = now.Add(timeLimit + time.Duration(len(re.runes))*time.Microsecond)
	} else if now.After(re.deadline) {
		return nil, regex.ErrTooComplex
	}
	if len(re.spans) > 0 && from > re.spans[1] {
		return re.search(re.afterEmpty, from)
	}
	return re.search(re.engine, from)
}

func (re *Regexp) search(engine *regexp2.Regexp, from int) ([]int, error) {
	start, _ := slices.BinarySearch(re.offsets, from)
	re.spans = re.spans[:0]
	if engine.FindRunesMatches(re.runes, start, re.keep) != nil {
		return nil, regex.ErrTooComplex // The engine's own error quotes the input.
	}
	if len(re.spans) == 0 {
		return nil, nil
	}
	return re.spans, nil
}

func (re *Regexp) keepSpans(m regexp2.MatchView) bool {
	for group := range m.GroupCount() {
		if start, n, ok := m.GroupRange(group); ok {
			re.spans = append(re.spans, re.offsets[start], re.offsets[start+n])
		} else {
			re.spans = append(re.spans, -1, -1)
		}
	}
	return false
}
