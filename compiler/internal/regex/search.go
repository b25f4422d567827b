package regex

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

// A search is a pattern's steps, with what is known about where they can match.
type search struct {
	start    *step
	anchored bool
	// Every match holds marker at offset bytes from its start, and required somewhere.
	marker, required string
	offset           int
	// run is the class of a repeat that leads the pattern. If the pattern fails
	// at the start of a run of these, it fails throughout the run.
	run syntax.Set
}

// maxSearches is how many alternatives are worth a pass over the input each.
const maxSearches = 8

// searches plans how to answer use. The pattern matches if any of them does.
func (l *linker) searches(root *node, use Use) []search {
	root = simplify(root, use == Search)
	switch use {
	case Whole:
		root = simplify(anchored(root), false)
	case Find:
		root = trim(trim(root, true), false)
		if root.Op == syntax.Alternate && len(root.Subs) <= maxSearches {
			var each []search
			trial := *l
			for _, sub := range root.Subs {
				each = append(each, trial.search(sub, use))
			}
			if !slices.ContainsFunc(each, func(s search) bool { return !s.anchored && s.marker == "" }) {
				*l = trial
				return each
			}
		}
	}
	return []search{l.search(root, use)}
}

func (l *linker) search(root *node, use Use) search {
	l.pure, l.main = true, true
	last := l.add(step{op: opAccept, ahead: accepting})
	if use == Search {
		last = l.save(1, last)
	}
	s := search{start: l.link(harden(root, accepting), last), anchored: beginsAnchored(root)}
	if !s.anchored {
		s.marker, s.offset = marker(s.start)
		s.run = leadingRun(s.start)
	}
	slow := !s.anchored && s.marker == ""
	for at := s.start; at != nil; at = at.next {
		slow = slow || at.op == opGreedy || at.op == opLazy || at.op == opLoop || at.op == opCounted
		if slow && at.op == opText && rarity(at.text) > max(rarity(s.required), rarity(s.marker)) {
			s.required = at.text
		}
	}
	return s
}

func beginsAnchored(n *node) bool {
	switch n.Op {
	case syntax.Concat, syntax.Capture, syntax.Atomic:
		return len(n.Subs) > 0 && beginsAnchored(n.Subs[0])
	case syntax.Alternate:
		return !slices.ContainsFunc(n.Subs, func(sub *node) bool { return !beginsAnchored(sub) })
	}
	return n.Op == syntax.Begin
}

// marker returns the rarest text that lies at a fixed offset in every match.
func marker(s *step) (text string, offset int) {
	for at := 0; ; s = s.next {
		switch {
		case s.op == opText:
			if rarity(s.text) > rarity(text) {
				text, offset = s.text, at
			}
			at += len(s.text)
		case s.op == opChars && narrow(s.set):
			at += s.count
		case s.op != opSave && s.op != opAssert && s.op != opLook && s.op != opRestore:
			return text, offset
		}
	}
}

func leadingRun(s *step) syntax.Set {
	for s.op == opSave {
		s = s.next
	}
	if s.lead {
		s = s.next
	}
	if s.count == syntax.Unbounded {
		return s.set
	}
	return nil
}

// common lists the bytes that logs are full of, commonest first.
const common = " e0t1a2o.i/nrs:l-c3\"5d4m6p8u97h,g_fb=ykvw"

// byteRarity returns a rank that rises the less likely input is to hold b.
func byteRarity(b byte) int {
	place := strings.IndexByte(common, b)
	switch {
	case b >= 0xC0: // A whole script shares a few first bytes.
		return 1
	case place >= 0:
		return place + 1
	case strings.IndexByte("TEGSAMPCH", b) >= 0: // GET, HTTP, Mozilla, month names
		return len(common) + 1
	}
	return len(common) + 2
}

// rarest returns the index of the byte in text that input is least likely to
// hold, and its rank.
func rarest(text string) (index, rank int) {
	for i := range len(text) {
		if byteRarity(text[i]) > rank {
			index, rank = i, byteRarity(text[i])
		}
	}
	return index, rank
}

// rarestPair returns the indexes of the two bytes by which to look for text.
func rarestPair(text string) (a, b int) {
	a, _ = rarest(text)
	b = a
	best := -1
	for i := range len(text) {
		// Bytes that stand close together, as in GET, tend to occur together in other
		// text too. So distance counts for more than rarity, up to the length of a word.
		distance := min(max(i-a, a-i), 5)
		score := byteRarity(text[i]) + 10*distance
		if i != a && score > best {
			b, best = i, score
		}
	}
	return a, b
}

// rarity ranks texts by how much input a search for them rules out.
func rarity(text string) int {
	_, rank := rarest(text)
	return rank + 10*min(len(text), 8)
}
