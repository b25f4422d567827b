// Package regex supports the Go code that flumec generates from Java regular
// expressions.
//
// Input is UTF-8. Malformed bytes count as U+FFFD, grouped as Java's decoder
// groups them. A Matcher or Searcher keeps scratch space between calls, so it
// is not safe for concurrent use: make one for each goroutine.
package regex

import "errors"

// ErrTooComplex reports that a pattern needed more work on one input than its
// limits allow. Whether it matches is unknown.
var ErrTooComplex = errors.New("the regular expression backtracks too much on this input")

// A Matcher says whether a pattern matches.
type Matcher interface {
	Match(s []byte) (bool, error)
}

// A Searcher finds where a pattern and its groups match.
type Searcher interface {
	// Search finds the first match that starts at or after from, which must be
	// the start of a character or len(s). The spans are the start and end of
	// groups 0 to n, -1 for a group that took no part, and nil if there is no
	// match. They are valid until the next call.
	Search(s []byte, from int) (spans []int, err error)
}

// A resumer can search again in the input of its last Search, keeping what it
// has learnt about that input and drawing on the same budget.
type resumer interface {
	Resume(s []byte, from int) (spans []int, err error)
}

// searchAfter finds the match that follows s[start:end]. As in Java, an empty
// match may touch a non-empty one, and after an empty one a character is skipped.
func searchAfter(re Searcher, s []byte, start, end int) ([]int, error) {
	if start == end {
		if end == len(s) {
			return nil, nil
		}
		end = Next(s, end)
	}
	if r, ok := re.(resumer); ok {
		return r.Resume(s, end)
	}
	return re.Search(s, end)
}

// A Replacement is what ReplaceAll writes in place of each match.
type Replacement []Part

// A Part is Text or, if that is empty, whatever Group matched.
type Part struct {
	Text  string
	Group int
}

// ReplaceAll appends s to dst with every match replaced, as Java's
// Matcher.replaceAll does. Bytes outside the matches are copied as they are.
// If nothing matches, or on an error, it appends nothing and returns dst.
func ReplaceAll(dst []byte, re Searcher, s []byte, with Replacement) (out []byte, matched bool, err error) {
	out, done := dst, 0
	spans, err := re.Search(s, 0)
	for ; spans != nil; spans, err = searchAfter(re, s, spans[0], spans[1]) {
		out = append(out, s[done:spans[0]]...)
		for _, p := range with {
			if p.Text != "" {
				out = append(out, p.Text...)
			} else if start := spans[2*p.Group]; start >= 0 {
				out = append(out, s[start:spans[2*p.Group+1]]...)
			}
		}
		done, matched = spans[1], true
	}
	if err != nil || !matched {
		return dst, false, err
	}
	return append(out, s[done:]...), true, nil
}

// Split cuts s around the matches, as Java's String.split does: an empty match
// at the start makes no piece, and empty pieces at the end are dropped. The
// pieces share memory with s.
func Split(re Searcher, s []byte) ([][]byte, error) {
	var pieces [][]byte
	done := 0
	spans, err := re.Search(s, 0)
	for ; spans != nil; spans, err = searchAfter(re, s, spans[0], spans[1]) {
		if spans[1] > 0 {
			pieces = append(pieces, s[done:spans[0]:spans[0]])
			done = spans[1]
		}
	}
	if err != nil {
		return nil, err
	}
	pieces = append(pieces, s[done:])
	for done > 0 && len(pieces) > 0 && len(pieces[len(pieces)-1]) == 0 {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces, nil
}
