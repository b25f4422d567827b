package compiler

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/flumec/flumec/compiler/internal/emit"
)

// sound is an agent with nothing to report. Later lines may add to it.
const sound = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = seq
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = null
a1.sinks.k1.channel = c1
`

// checkTexts checks each text as a file.
func checkTexts(t testing.TB, texts ...string) *Report {
	t.Helper()
	var files []File
	for _, text := range texts {
		files = append(files, File{Name: "a.properties", Data: []byte(text)})
	}
	report, err := Check(files, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func generate(t testing.TB, report *Report) map[string][]byte {
	t.Helper()
	program, err := report.Program()
	if err != nil {
		t.Fatalf("%v:\n%v", err, report.Diagnostics)
	}
	files, err := emit.Files(program.agent, program.emit)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// repeat joins n copies of format, with # as each one's number.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func TestDiagnosticFields(t *testing.T) {
	report := checkTexts(t, sound, "# 日志\r\na1.sinks.k1.channel=\\\r\n\tc2\r\n")
	if len(report.Diagnostics) != 1 || report.Errors != 1 || report.Warnings != 0 {
		t.Fatalf("got %v", report.Diagnostics)
	}
	d := report.Diagnostics[0]
	if d.Start != (Position{"a.properties", 3, 2}) || d.End != (Position{"a.properties", 3, 4}) ||
		d.Fix != `did you mean "c1"?` || len(d.Notes) != 1 || d.Notes[0].Start.Line != 2 {
		t.Errorf("got %#v", d)
	}
	if _, err := report.Program(); err == nil {
		t.Error("a report with an error has a program")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	data, err := os.ReadFile("../examples/access-log/agent.properties")
	if err != nil {
		t.Fatal(err)
	}
	clean := strings.Replace(string(data), "a1.channels = all errors", "a1.channels = all \\\n  errors", 1)
	utf16LE := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		utf16LE = append(utf16LE, byte(unit), byte(unit>>8))
	}
	want := generate(t, checkTexts(t, clean))
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":               "\ufeff" + clean,
		"UTF-16":            string(utf16LE),
		"no last newline":   strings.TrimSpace(clean),
		"Ctrl-Z":            clean + "\x1a",
		"GBK comments":      strings.ReplaceAll(clean, "# ", "# \xc8\xd5\xd6\xbe"),
		"no-break lines":    strings.ReplaceAll(clean, "\n\n", "\n\u00a0\u3000\n"),
		"no-break around =": strings.ReplaceAll(clean, " = ", "\u00a0=\u00a0"),
		"indented":          strings.ReplaceAll(clean, "\na1", " \n\t a1"),
		"colons":            strings.ReplaceAll(clean, " = ", ":"),
	} {
		report := checkTexts(t, text)
		if len(report.Diagnostics) > 0 || !maps.EqualFunc(generate(t, report), want, bytes.Equal) {
			t.Errorf("%s gives another program, or %v", name, report.Diagnostics)
		}
	}
}

func TestLimits(t *testing.T) {
	const key = "a1.sinks.k1.batchSize = "
	var doubling, chain strings.Builder
	for i := range 40 {
		fmt.Fprintf(&chain, "v%d = ${v%d}\n", i, i+1)
		fmt.Fprintf(&doubling, "v%d = ${v%d}${v%[2]d}\n", i/2, i/2+1)
	}
	for _, c := range []struct{ name, text, want string }{
		{"size", strings.Repeat("#", MaxFileSize+1), "larger than 4 MB"},
		{"agents", repeat(201, "b#.channels = c\nb#.channels.c.type = memory\n"), "at most 200 agents"},
		{"names", "a1.sinks = " + repeat(5001, "k# "), "at most 5000 names"},
		{"keys", repeat(10_001, "a1.sinks.k1.x# = 1\n"), "at most 10000 keys"},
		{"depth", chain.String() + key + "${v0}", "nested 32 deep"},
		{"doubling", doubling.String() + key + "${v0}", "1000 references"},
		{"unclosed", key + strings.Repeat("${", 400_000), "past a limit"},
		{"one value", "v = " + strings.Repeat("x", 1<<19) + "\n" + key + "${v}${v}${v}", "or 1 MB"},
		{"all values", "v = " + strings.Repeat("x", 1<<19) + "\n" + repeat(40, "a1.sinks.k1.x# = ${v}\n"), "together they may produce 16 MB"},
	} {
		report := checkTexts(t, sound, c.text)
		if !slices.ContainsFunc(report.Diagnostics, func(d Diagnostic) bool { return d.Warning == "" && strings.Contains(d.Message, c.want) }) {
			t.Errorf("%s: no error says %q in %.2000v", c.name, c.want, report.Diagnostics)
		}
	}
}

func TestWarningsDoNotCrowdOutErrors(t *testing.T) {
	report := checkTexts(t, repeat(1000, "stray#\n")+sound+"a1.sinks.k1.batchSize = x")
	if n := len(report.Diagnostics); n != MaxDiagnostics+1 || report.Warnings != 1000 || report.Diagnostics[n-1].Warning != "" {
		t.Errorf("%d diagnostics, of %d warnings and %d errors", n, report.Warnings, report.Errors)
	}
}

// flows returns an agent with n sources, n channels and n sinks.
func flows(n int) string {
	return "a1.sources = " + repeat(n, "r# ") + "\na1.channels = " + repeat(n, "c# ") + "\na1.sinks = " + repeat(n, "k# ") + "\n" + repeat(n, `
a1.sources.r#.type = exec
a1.sources.r#.command = report --part #
a1.sources.r#.channels = c#
a1.sources.r#.interceptors = i1
a1.sources.r#.interceptors.i1.type = regex_filter
a1.sources.r#.interceptors.i1.regex = ^\\d+ #
a1.channels.c#.type = memory
a1.sinks.k#.type = file_roll
a1.sinks.k#.sink.directory = out/#
a1.sinks.k#.channel = c#
`)
}

// Bytes allocated stand in for time, which a busy machine would blur.
func TestWorkIsLinear(t *testing.T) {
	allocated := func(text string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		checkTexts(t, text)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for name, spoil := range map[string]*strings.Replacer{
		"sound":      strings.NewReplacer(),
		"no types":   strings.NewReplacer(".type", ".kind"),
		"undeclared": strings.NewReplacer("channel = c", "channel = d", "channels.c", "channels.e"),
	} {
		small, large := allocated(spoil.Replace(flows(250))), allocated(spoil.Replace(flows(1000)))
		if large > 5*small {
			t.Errorf("%s: four times the components take %.1f times the memory", name, large/small)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{1, 167, 1670} {
		text := flows(n)
		b.Run(fmt.Sprint(3*n, "-components"), func(b *testing.B) {
			for b.Loop() {
				checkTexts(b, text)
			}
		})
	}
}
