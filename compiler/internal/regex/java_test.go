//go:build integration

package regex

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

var seed = flag.Uint64("seed", 1, "seed for the random patterns")

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) several(most int, one func() string) string {
	var b strings.Builder
	for range d.IntN(most + 1) {
		b.WriteString(one())
	}
	return b.String()
}

func (d dice) class() string {
	if d.IntN(3) > 0 {
		return d.pick("a", "a", "a", "b", "b", "c", " ", ",", ".", ".", `\w`, `\S`, `\d`, `[ab]`, `[^a]`, `[^,]`)
	}
	return d.pick("ab", "é", "中", "A", "1", `\s`, `\W`, `\D`, `\n`, `\r`, `\h`, `\V`, `[a-c&&[^b]]`, `[^aé]`, `[é中b]`, `\p{Alpha}`,
		`[\x{4e00}-\x{9fa5}]`, `\uFFFD`, `[\s\S]`, `\Qa,\E`, `😀`, `\p{Lt}`, `[^\n]`)
}

func (d dice) quantifier() string {
	if d.IntN(2) == 0 {
		return ""
	}
	return d.pick("*", "*", "+", "+", "?", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}", "{5}", "{1,40}") + d.pick("", "", "", "", "?", "?", "+")
}

func (d dice) term(depth int) string {
	switch n := d.IntN(40); {
	case n < 12 && depth > 0:
		return d.pick("(", "(", "(", "(", "(?:", "(?:", "(?:", "(?>", "(?=", "(?!", "(?i:", "(?s:") + d.pattern(depth-1) + ")" + d.quantifier()
	case n < 15 && n >= 12:
		return d.pick("^", "$", "$", `\b`, `\B`, `\z`, `\Z`, `(?m:^)`, `(?m:$)`, `(?d:$)`, `(?md:^)`, `(?md:$)`)
	case n == 15:
		return d.pick("(?<=", "(?<!") + d.class() + d.pick("", "", "?", "{1,2}", "|"+d.class(), d.class()) + ")"
	}
	return d.class() + d.quantifier()
}

func (d dice) pattern(depth int) string {
	p := d.term(depth) + d.several(2, func() string { return d.term(depth) })
	for d.IntN(5) == 0 {
		p += "|" + d.several(2, func() string { return d.term(depth) })
	}
	return p
}

// inputs returns texts over few letters, so that patterns often match. Java can
// start a match inside a surrogate pair, so those come only if asked for.
func (d dice) inputs(n int, pairs bool) []string {
	inputs := []string{""}
	for range n {
		alphabet := [][]string{
			{"a", "b"},
			{"a", "a", "b", "c", " ", ",", "1"},
			{"a", "b", "A", " ", "\n", "\r", "\r\n", "é", "中", "_", "\u0085", "\u2028", "\u0301", "ǅ"},
			{"a", "b", "é", "\xff", "\xe4\xb8", "\x80", "\xed\xa0\x80", "\xf0\x9f\x41", "\xc2"},
		}[d.IntN(4)]
		if pairs {
			alphabet = append(alphabet, "😀")
		}
		most := 14
		if d.IntN(5) == 0 {
			most = 150 // enough for generated code to start remembering failures
		}
		inputs = append(inputs, d.several(most, func() string { return d.pick(alphabet...) }))
	}
	return inputs
}

// unreliableGroups marks the groups whose spans Java can leave over from a path
// that it has given up: those in a look-around, an atomic group or a possessive
// repeat, and some in a repeated group that has no choices.
func unreliableGroups(n *node, inside, looped bool, marks map[int]bool) {
	if n.Op == syntax.Capture && inside {
		marks[n.Group] = true
	}
	inside = inside || n.Op == syntax.Atomic || n.Op == syntax.Ahead || n.Op == syntax.Behind || n.Mode == syntax.Possessive
	if n.Op == syntax.Repeat && (n.Min > 0 || n.Max != 1) {
		body := n.Subs[0]
		if least, most := body.Width(); least == most && body.Op == syntax.Capture && least > 0 && !looped {
			unreliableGroups(body.Subs[0], true, true, marks)
			marks[body.Group] = inside
			return
		} else if least == most {
			inside = true
		}
		looped = true
	}
	for _, sub := range n.Subs {
		unreliableGroups(sub, inside, looped, marks)
	}
}

func without(groups map[int]bool, answer string) string {
	fields := strings.Split(answer, ";")
	if len(fields) < 3 {
		return answer
	}
	spans := strings.Fields(fields[2])
	for g := range spans {
		if groups[g] {
			spans[g] = "_"
		}
	}
	fields[2] = strings.Join(spans, " ")
	return strings.Join(fields, ";")
}

func askJava(t *testing.T, trials []trial) [][]string {
	t.Helper()
	return ask(t, trials, "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "testdata/Oracle.java")
}

// compare checks got against Java's answers, and returns how many Java gave.
func compare(t *testing.T, tr trial, got, want []string) (compared int) {
	t.Helper()
	marks := map[int]bool{}
	unreliableGroups(mustParse(t, tr.pattern).tree.Root, false, false, marks)
	for i, s := range tr.inputs {
		if want[i] == "?" {
			continue
		}
		if compared++; without(marks, got[i]) != without(marks, want[i]) {
			t.Errorf("%s on %q:\n got %s\nJava %s", tr.pattern, s, got[i], want[i])
			break
		}
	}
	return compared
}

func TestGeneratedCodeAgreesWithJava(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(*seed, 1))}
	var trials []trial
	for range 400 {
		p := d.pattern(2)
		pairs := strings.Contains(p, "😀") && !strings.Contains(p, "(?<") && !strings.Contains(strings.ToLower(p), `\b`)
		trials = append(trials, trial{p, d.inputs(60, pairs)})
	}
	for _, ex := range examples {
		trials = append(trials, trial{ex.pattern, append(d.inputs(40, false), ex.input)})
	}
	want := askJava(t, trials)
	for i, answers := range want {
		for k, answer := range answers {
			if answer == "?" {
				trials[i].inputs[k] = ""
			}
		}
	}
	got := ask(t, trials, build(t, trials))
	compared := 0
	for i, tr := range trials {
		if want[i][0] == "rejected" {
			t.Fatalf("Java rejects %s", tr.pattern)
		}
		compared += compare(t, tr, got[i], want[i])
		// The library engine remembers no failures, so it gets only the short inputs.
		for k, s := range tr.inputs {
			if len(s) > 30 {
				tr.inputs[k], want[i][k] = "", "?"
			}
		}
		compare(t, tr, interpret(mustParse(t, tr.pattern), tr.inputs), want[i])
	}
	if compared < 20_000 {
		t.Errorf("only %d answers were compared", compared)
	}
}

// TestClassesAgreeWithJava tries the named classes on characters of many kinds.
func TestClassesAgreeWithJava(t *testing.T) {
	input := "\x00\t\v\x1c !$09AFZ_afz~\x7f\u0085\u00a0ª\u00ad²ßÉéİıſǅʰ\u0301Σςσж٣ह\u093e\u1680\u180e\u2003\u200d\u2028‿€\u212aⅣⓐ\u3000。あア中한\ue000\ufdd0Ａ１😀\U000e0000"
	var trials []trial
	for _, flags := range []string{"", "(?i)", "(?iu)", "(?U)", "(?iU)"} {
		classes := strings.Fields(`\d \s \w \h \v \X k s i ß σ ǅ [a-z] [^k] [à-ÿ] [Α-Ω]`)
		for name := range strings.FieldsSeq(`ASCII Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit
			L Lu Ll Lt LC LD L1 all M Mn N Nd P S Sc Z C Cc Cf Cn Co IsL IsAlphabetic IsAssigned IsControl IsHex_Digit IsIdeographic
			IsJoin_Control IsLetter IsLowercase IsUppercase IsTitlecase IsNoncharacter_Code_Point IsPunctuation IsWhite_Space IsWord
			IsAlnum IsBlank IsGraph IsPrint IsDigit IsAlpha IsLower IsHan IsLatin sc=Grek script=hiragana InCJKUnifiedIdeographs
			InCJK_Symbols_And_Punctuation blk=Greek javaLowerCase javaUpperCase javaTitleCase javaAlphabetic javaIdeographic
			javaDigit javaLetter javaLetterOrDigit javaDefined javaSpaceChar javaISOControl javaWhitespace
			javaIdentifierIgnorable javaJavaIdentifierStart javaJavaIdentifierPart`) {
			classes = append(classes, `\p{`+name+`}`)
		}
		for _, class := range classes {
			trials = append(trials, trial{flags + class, strings.Split(input, "")})
		}
	}
	for i, want := range askJava(t, trials) {
		tr := trials[i]
		if want[0] == "rejected" {
			t.Fatalf("Java rejects %s", tr.pattern)
		}
		compare(t, tr, interpret(mustParse(t, tr.pattern), tr.inputs), want)
	}
}

func interpret(p *Pattern, inputs []string) (answers []string) {
	set := interpreted(p)
	for _, s := range inputs {
		answers = append(answers, set.Describe([]byte(s)))
	}
	return answers
}

// TestSyntaxAgreesWithJava strings together scraps of syntax. Java must reject
// the same patterns, and read the others in the same way.
func TestSyntaxAgreesWithJava(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(*seed, 2))}
	scraps := strings.Fields(`a a b c A 1 , - - ( ( ) ) ) [ [ [^ ] ] ] { } {2} {1,2} {2,1} {1, * + ? | ^ $ . \ \\ \d \w \v \R \b \Q \E
		(?: (?= (?<= (?<n> \k<n> (?i) (?iu) (?U) (?-i) (?x) (?s (?m) # \1 \2 \0 \07 \x41 \x4 \x{e9} \u00e9 \u00 \cJ \y \e \. \- \G \A
		\p{Lower} \P{L} \pL \p{IsLatin} \p{Nope} \p{InBasicLatin} \p{javaUpperCase} \p{IsAlphabetic} \p{gc=Lu} É a-c [a&&[ab]] [^a-c&&b]`)
	scraps = append(scraps, " ", "\n")
	var trials []trial
	for range 6000 {
		trials = append(trials, trial{d.several(6, func() string { return d.pick(scraps...) }), append(d.inputs(5, false), "a-]{2}^,#\\AÉ\vb")})
	}
	accepted := 0
	for i, want := range askJava(t, trials) {
		tr := trials[i]
		p, err := Parse(tr.pattern)
		if err != nil && strings.Contains(err.Error(), "is not supported") {
			continue
		}
		if rejected := want[0] == "rejected"; rejected != (err != nil) {
			t.Errorf("%q: Java rejects it: %t; Parse says %v", tr.pattern, rejected, err)
		} else if err == nil {
			compare(t, tr, interpret(p, tr.inputs), want)
			accepted++
		}
	}
	if accepted < 1000 || accepted > 5000 {
		t.Errorf("%d of %d patterns were accepted, which leaves one side untested", accepted, len(trials))
	}
}
