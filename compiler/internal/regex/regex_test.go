package regex

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/probe"
	rt "github.com/flumec/flumec/runtime/regex"
)

// examples holds each input with its matches marked. Java checks the patterns too.
var examples = []struct{ pattern, input, marked string }{
	{`.*`, "abc", "<abc><>"},
	{`b*`, "abc", "<>a<b><>c<>"},
	{`.*(ERROR|WARN).*`, "ok\na WARN b", "ok\n<a WARN b>"},
	{`^(\S+) \S+ \[([^\]]+)\] "(\w+) (.*?)" (\d{3})`, `é - [1 Mar] "GET /a"b" 2001`, `<é - [1 Mar] "GET /a"b" 200>1`},
	{`\d{4}-\d\d`, "é12020-011999-1", "é1<2020-01>1999-1"},
	{`(.+),(.+),(.+)`, "a,b,c,d\r,,", "<a,b,c,d>\r,,"},
	{`^(.)*\.tmp$`, "中.tmp\r\n", "<中.tmp>\r\n"},
	{`$`, "a\r\n", "a<>\r\n<>"},
	{`(?m)^`, "a\r\nb\u2028", "<>a\r\n<>b\u2028"},
	{`\b`, "é\u0301 a_1", "<>é\u0301<> <>a_1<>"},
	{`.`, "\xe4\xb8a\xff\u0085", "<\xe4\xb8><a><\xff>\u0085"},
	{`"(?:[^"\\]|\\.)*"`, `x"a\"b"y`, `x<"a\"b">y`},
	{`(?:[^|]*\|){2}(\d+)`, "a|b|c|1", "a|<b|c|1>"},
	{`(a|ab)(c|bcd)*d`, "abcdd", "<abcdd>"},
	{`(?:a|ab){2,70}c`, "aabac", "<aabac>"},
	{`(a*)*b`, "aab", "<aab>"},
	{`(?<=a{1,2}b)c(?!d)`, "abc bc abcd", "ab<c> bc abcd"},
	{`a*+a|(?>b|bc)d`, "aa bcd bd", "aa bcd <bd>"},
	{`(?>a+){2}|(?:b+){2}+|c`, "aabbc", "aabb<c>"},
	{`(?i)straße(?u)é`, "STRAßEÉ", "<STRAßEÉ>"},
	{`[\p{L}&&[^a-c]]+`, "abdé中1", "ab<dé中>1"},
	{`\R`, "a\r\n\n", "a<\r\n><\n>"},
	{`(?x) a \  b # comment`, "a b", "<a b>"},
	{`\Q.*\E+`, "a.**", "a<.**>"},
	{"/\n`\"\u2028", "/\n`\"\u2028", "</\n`\"\u2028>"},
	{`(?<q>["']).*?\k<q>`, `"a'b" 'c'`, `<"a'b"> <'c'>`},
	{`\Ga*`, "aaba", "<aa><>ba"},
}

func exampleTrials() (trials []trial) {
	for _, ex := range examples {
		trials = append(trials, trial{ex.pattern, []string{ex.input}})
	}
	return trials
}

func TestInterpret(t *testing.T) {
	for _, ex := range examples {
		with := rt.Replacement{{Text: "<"}, {Group: 0}, {Text: ">"}}
		got, _, err := rt.ReplaceAll(nil, mustParse(t, ex.pattern).Interpret(Search), []byte(ex.input), with)
		if string(got) != ex.marked || err != nil {
			t.Errorf("%s on %q = %q, %v; want %q", ex.pattern, ex.input, got, err, ex.marked)
		}
	}
}

func TestInterpretGivesUp(t *testing.T) {
	t.Parallel()
	_, err := mustParse(t, `^(a|aa)+\1$`).Interpret(Find).Match([]byte(strings.Repeat("a", 200) + "b"))
	if !errors.Is(err, rt.ErrTooComplex) {
		t.Errorf("got %v, want ErrTooComplex", err)
	}
}

func TestGenerate(t *testing.T) {
	t.Parallel()
	const big, none = 2 << 20, "false;false;"
	a := func(n int) string { return strings.Repeat("a", n) }
	hard := []struct{ pattern, input, want string }{
		{`(a+)+$`, a(5000) + "!", none},
		{`^(a|aa)+$`, a(5000) + "!", none},
		{`^(\w+\s?)*$`, strings.Repeat("word ", 2000) + "!", none},
		{`(.*a){12}\d`, a(5000), none},
		{`(?:.*?,){11}\d`, strings.Repeat("a,", 5000), none},
		{strings.Repeat("a?", 30) + a(30) + `\d`, a(5000), none},
		{`.*.*.*=\d`, strings.Repeat("=", big), none},
		{`.*?a.*?a.*?\d`, a(big), none},
		{`(?=.*b)(?=.*\d)`, a(big/8) + "b" + a(big/8), none},
		{`^((?!b).)*$`, a(big) + "b", none},
		{`\s+$`, strings.Repeat(" ", big) + "a", none},
		{`a\w*\W`, a(big), none},
		{`(?:ab)+\d`, strings.Repeat("ab", big/2), none},
		{`a.*\d|a`, a(big / 4), "true;false;0-1 "},
		{`^(.)*$`, a(big), fmt.Sprintf("true;true;0-%d %d-%[1]d ", big, big-1)},
		{`"(?:[^"\\]|\\.)*"`, `"` + strings.Repeat(`a\"`, big/2) + `"`, fmt.Sprintf("true;true;0-%d ", 3*big/2+2)},
		{`^(\s*\w*)*$`, strings.Repeat("word ", 200) + "!", none},
		{`^(a*)*\d`, a(1000), none},
		{`^(a*){2,}\d`, a(1000), none},
		{`^(a*)*\d`, a(50_000), probe.TooComplex},
		{`^(a|aa)+$`, a(big), probe.TooComplex},
		{`^(?!(a*)*\d)`, a(50_000), probe.TooComplex},
	}
	trials := exampleTrials()
	for _, h := range hard {
		trials = append(trials, trial{h.pattern, []string{h.input}})
	}
	program := build(t, trials)
	got := ask(t, trials, program)
	for i, ex := range examples {
		if want := interpreted(mustParse(t, ex.pattern)).Describe([]byte(ex.input)); got[i][0] != want {
			t.Errorf("%s on %q:\n got %s\nwant %s", ex.pattern, ex.input, got[i][0], want)
		}
	}
	for i, h := range hard {
		if got := got[len(examples)+i][0]; got != h.want {
			t.Errorf("%s on %d bytes = %q, want %q", h.pattern, len(h.input), got, h.want)
		}
	}

	for i := len(examples); i < len(trials); i++ {
		trials[i].inputs = []string{"aaaaaaaa!"}
	}
	for i, allocs := range ask(t, trials, program, "allocs") {
		if allocs[0] != "0" && !mustParse(t, trials[i].pattern).tree.Root.Has(needsFallback) {
			t.Errorf("%s allocates %s times for each input", trials[i].pattern, allocs[0])
		}
	}
}

func TestOnlyRareConstructsLinkTheFallback(t *testing.T) {
	for pattern, want := range map[string]bool{`(a)\1`: true, `\X`: true, `\Ga`: true, `(?<=a)(?>b|c)*+\b\p{L}`: false} {
		f := jen.NewFile("main")
		mustParse(t, pattern).Generate(f, "re", Search)
		if got := strings.Contains(f.GoString(), "/fallback"); got != want {
			t.Errorf("%s imports the fallback: %t", pattern, got)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for _, tc := range []struct {
		pattern string
		offset  int
		cause   string
	}{
		{`*.log`, 0, "nothing before it"},
		{`é(a`, 2, `no closing ")"`},
		{`a)`, 1, "closes no group"},
		{`a[b`, 1, `no closing "]"`},
		{`[z-a]`, 1, "backwards"},
		{`{"a"}`, 0, "must begin a count"},
		{`a{3,2}`, 1, "backwards"},
		{`a\`, 1, "ends in a backslash"},
		{`C:\logs`, 2, `\l has no meaning`},
		{`\p{Nope}`, 0, `"Nope"`},
		{`(?P<a>b)`, 2, "must be followed by"},
		{`(?<a_b>c)`, 4, "name"},
		{`(?<a>b)(?<a>c)`, 7, "two groups"},
		{`(?<=(a|bc)+)`, 0, "look-behind"},
		{`a{100001}`, 1, "limit of 100000"},
		{strings.Repeat("(", 101), 100, "limit of 100"},
		{strings.Repeat("[", 101), 100, "limit of 100"},
		{strings.Repeat("a", 8193), 0, "limit is 8192"},
	} {
		_, err := Parse(tc.pattern)
		if e, ok := errors.AsType[*Error](err); !ok || e.Offset != tc.offset || !strings.Contains(e.Msg, tc.cause) {
			t.Errorf("Parse(%.20q) = %#v, want %q at %d", tc.pattern, err, tc.cause, tc.offset)
		}
	}
}

func TestReplacement(t *testing.T) {
	p := mustParse(t, `(?<key>\w)=(x)?`)
	if p.Groups() != 2 || len(p.GroupNames()) != 1 || p.GroupNames()["key"] != 1 {
		t.Fatalf("groups: %d, %v", p.Groups(), p.GroupNames())
	}
	for text, want := range map[string]string{``: "..", `$10`: ".a0.", `${key}$2!`: ".a!.", `\$\n\é$0`: ".$néa=.", `$01`: ".a."} {
		with, err := p.ParseReplacement(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got, _, err := rt.ReplaceAll(nil, p.Interpret(Search), []byte(".a=."), with); string(got) != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	for text, offset := range map[string]int{`a$`: 1, `$x`: 0, `é$3`: 2, `${no}`: 0, `${key`: 0, `ab\`: 2} {
		_, err := p.ParseReplacement(text)
		if e, ok := errors.AsType[*Error](err); !ok || e.Offset != offset {
			t.Errorf("%s gives %#v, want an error at %d", text, err, offset)
		}
	}
	got := fmt.Sprintf("%#v", ReplacementCode(rt.Replacement{{Text: "\"\n"}, {Group: 2}}))
	if want := `regex.Replacement{{Text: "\"\n"}, {Group: 2}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzParse checks that any text is refused with a position, or else can be both
// interpreted and generated.
func FuzzParse(f *testing.F) {
	for _, ex := range examples {
		f.Add(ex.pattern)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse(text)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Offset < 0 || e.Offset > len(text) || e.Msg == "" {
				t.Fatalf("Parse(%q) = %#v", text, err)
			}
			return
		}
		for _, use := range []Use{Find, Whole, Search} {
			p.Interpret(use)
			file := jen.NewFile("main")
			p.Generate(file, "re", use)
			if err := file.Render(io.Discard); err != nil {
				t.Fatal(err)
			}
		}
	})
}
