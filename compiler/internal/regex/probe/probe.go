// Package probe runs generated matchers for the tests of package regex.
package probe

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/regex"
)

// A Set is one pattern in each of its uses.
type Set struct {
	Find, Whole regex.Matcher
	Search      regex.Searcher
}

// Main reads a line of comma-separated hexadecimal fields for each set, a
// pattern and then inputs, and writes a line that describes each input. With the
// argument "allocs" it writes the allocations for each input instead.
func Main(sets []Set) {
	in := bufio.NewReader(os.Stdin)
	for _, set := range sets {
		line, err := in.ReadString('\n')
		if err != nil {
			log.Fatal(err)
		}
		var answers []string
		for _, field := range strings.Split(strings.TrimSpace(line), ",")[1:] {
			s, err := hex.DecodeString(field)
			if err != nil {
				log.Fatal(err)
			}
			if len(os.Args) > 1 && os.Args[1] == "allocs" {
				answers = append(answers, fmt.Sprint(set.allocs(s)))
			} else {
				answers = append(answers, set.Describe(s))
			}
		}
		fmt.Println(strings.Join(answers, ","))
	}
}

func (set Set) allocs(s []byte) float64 {
	var out []byte
	with := regex.Replacement{{Group: 0}}
	return testing.AllocsPerRun(5, func() {
		_, _ = set.Find.Match(s)
		_, _ = set.Whole.Match(s)
		out, _, _ = regex.ReplaceAll(out[:0], set.Search, s, with)
	})
}

// TooComplex is the description of an input that any use gave up on.
const TooComplex = "too complex"

// Describe gives, between semicolons: whether the pattern is found in s, whether
// it matches all of s, the spans of the first match in characters, s with each
// match in angle brackets, and the pieces of s. The last two are left out for a long s.
func (set Set) Describe(s []byte) string {
	found, err1 := set.Find.Match(s)
	whole, err2 := set.Whole.Match(s)
	spans, err3 := set.Search.Search(s, 0)
	var b strings.Builder
	fmt.Fprintf(&b, "%t;%t;", found, whole)
	for ; len(spans) > 0; spans = spans[2:] {
		fmt.Fprintf(&b, "%d-%d ", position(s, spans[0]), position(s, spans[1]))
	}
	replaced, matched, err4 := regex.ReplaceAll(nil, set.Search, s, regex.Replacement{{Text: "<"}, {Group: 0}, {Text: ">"}})
	if !matched {
		replaced = s
	}
	pieces, err5 := regex.Split(set.Search, s)
	if errors.Is(errors.Join(err1, err2, err3, err4, err5), regex.ErrTooComplex) {
		return TooComplex
	}
	if len(s) < 1000 {
		fmt.Fprintf(&b, ";x%x;", string(decode(replaced)))
		for _, piece := range pieces {
			fmt.Fprintf(&b, "x%x ", string(decode(piece)))
		}
	}
	return b.String()
}

func position(s []byte, i int) int {
	if i < 0 {
		return i
	}
	return len(decode(s[:i]))
}

func decode(s []byte) (runes []rune) {
	for i := 0; i < len(s); {
		var r rune
		r, i = regex.Decode(s, i)
		runes = append(runes, r)
	}
	return runes
}
