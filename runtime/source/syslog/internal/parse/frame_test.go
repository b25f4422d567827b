package parse

import (
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/event"
)

// frame feeds reads to a parser as a connection does. A message that is cut gets a final ~.
func frame(rules *Rules, reads []string) (messages []string, rest string) {
	p := newParser(rules)
	b := event.Of()
	for _, read := range reads {
		text := []byte(rest + read)
		if p.MayEnd(text, []byte(read)) {
			text = p.Lines(b, text, More)
		}
		rest = string(text)
	}
	for _, e := range b.Events {
		message := string(e.Body)
		if string(e.Value(statusHeader)) == "Incomplete" {
			message += "~"
		}
		messages = append(messages, message)
	}
	return messages, rest
}

func TestFrames(t *testing.T) {
	const h = "<13>- h "
	long := h + strings.Repeat("x", 32)
	for name, c := range map[string]struct {
		stream string
		want   []string
		// oneRead is set if a pause within the stream would change its meaning.
		oneRead bool
	}{
		"counted":                 {"9 " + h + "a9 " + h + "b", []string{h + "a", h + "b"}, false},
		"counted, with any byte":  {"14 " + h + "a\nb\x00\n\n", []string{h + "a\nb\x00\n"}, false},
		"counted, and line feeds": {"9 " + h + "a\n9 " + h + "b\n" + h + "c\n", []string{h + "a", h + "b", h + "c"}, false},
		"counted, no priority":    {"9 " + h + "a4 text", []string{h + "a", "text"}, false},
		"counted, too long":       {"46 " + long + "3 <1>y9 " + h + "b", []string{long + "~", "3 <1>y", h + "b"}, false},
		"counted, at the limit":   {"40 " + long, []string{long}, false},
		"numbers that are text":   {"404 not found\n12 <b>\n7\n09 <1>a\n", []string{"404 not found", "12 <b>", "7", "09 <1>a"}, false},
		"the rest of a cut line":  {long + "99 <1>y\n", []string{long + "~", "99 <1>y"}, false},
		"NUL":                     {h + "a\x00" + h + "b\x00text\x00", []string{h + "a", h + "b", "text"}, false},
		"line feed and NUL":       {h + "a\n\x00" + h + "b\n\x00", []string{h + "a", h + "b"}, false},
		"NUL, too long":           {h + "a\x00" + long + "y\x00", []string{h + "a", long + "~", "y"}, false},
		"NUL, with a trace":       {h + "a\n b\x00" + h + "c\n d\x00", []string{h + "a\n b", h + "c\n d"}, true},
		"a NUL within a line":     {h + "a\x00b\n" + h + "c\n", []string{h + "a\x00b", h + "c"}, true},
		"all three":               {h + "a\n" + h + "b\x009 " + h + "c" + h + "d\x00" + h + "e\n", []string{h + "a", h + "b", h + "c", h + "d", h + "e"}, false},
	} {
		for _, multiport := range []bool{false, true} {
			divisions := [][]string{{c.stream}}
			if !c.oneRead {
				divisions = append(divisions, strings.Split(c.stream, ""))
			}
			for _, reads := range divisions {
				got, rest := frame(&Rules{Multiport: multiport, Keep: keepAll, MaxLine: len(long)}, reads)
				if !slices.Equal(got, c.want) || rest != "" {
					t.Errorf("%s, in %d reads: got %q, and %q is left", name, len(reads), got, rest)
				}
			}
		}
	}
}

func TestAByteSeenWithinAMessageDoesNotEndOneAtAPause(t *testing.T) {
	for _, c := range []struct{ reads, want []string }{
		{[]string{"<1>a\nb\x00", "<1>c\n", "d\x00"}, []string{"<1>a\nb", "<1>c\nd"}},
		{[]string{"<1>a\x00b\n<1>c\x00", "d\n"}, []string{"<1>a\x00b", "<1>c\x00d"}},
	} {
		if got, _ := frame(&Rules{Keep: keepAll, MaxLine: 100}, c.reads); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q", c.reads, got)
		}
	}
}

func TestANULIsFoundAfterManyPlainLines(t *testing.T) {
	got, rest := frame(&Rules{Keep: keepAll, MaxLine: 1000}, []string{string(traffic(3)), "<1>a\x00<1>b\x00"})
	if !slices.Equal(got[1000:], []string{"<1>a", "<1>b"}) {
		t.Errorf("got %q, and %q is left", got[1000:], rest)
	}
}
