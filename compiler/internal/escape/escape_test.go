package escape

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

// parts makes each <text> of source a late part with that value.
func parts(source string) []Part {
	var list []Part
	for {
		before, after, ok := strings.Cut(source, "<")
		if list = append(list, Part{Text: before}); !ok {
			return list
		}
		var value string
		value, source, _ = strings.Cut(after, ">")
		list = append(list, Part{Text: "<" + value + ">", Late: jen.Lit(value)})
	}
}

func mustParse(t *testing.T, source string) *Template {
	t.Helper()
	template, err := Parse(parts(source))
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return template
}

// build compiles the templates of requests into one program, which
// testdata/driver.go drives.
func build(t *testing.T, requests []string) gentest.Program {
	t.Helper()
	f, table, seen := jen.NewFile("main"), jen.Dict{}, map[string]bool{}
	for _, request := range requests {
		if source, _, _ := strings.Cut(request, "\t"); !seen[source] {
			seen[source] = true
			table[jen.Lit(source)] = mustParse(t, source).Generate(f, "expand"+strconv.Itoa(len(seen)))
		}
	}
	f.Var().Id("templates").Op("=").Map(jen.String()).Qual(runtimePath, "Template").Values(table)
	return gentest.Go(t, f, "testdata/driver.go")
}

func TestGeneratedCode(t *testing.T) {
	const event = "\ttimestamp=1709600825678\thost=a/%Y"
	var requests, want []string
	for _, c := range [][2]string{
		{"/logs/%Y%m%d/%{host}/%{none}.%H\tGMT+8\t0s\t0" + event, "/logs/20240305/a/%Y/.09"},
		{"%c|%D|%j %z|%s|%t\tUTC\t1m\t5" + event, "Tue Mar 5 01:05:00 2024|03/05/24|065 +0000|1709600700|1709600825678"},
		{"%m%m'%n%e%d\tUTC\t0s\t0" + event, "0303'3505"},
		{"/<%Y>/%y<%{host}>%<d>\tUTC\t0s\t0" + event, "/%Y/24%{host}%d"},
		{"100%% %F%20 %-d %{a b} %\tUTC\t0s\t0", "100% 0 %-d %{a b} %"},
		{"\tUTC\t0s\t0", ""},
		{"%Y\tUTC\t0s\t0", "error"},
	} {
		requests, want = append(requests, c[0]), append(want, c[1])
	}
	gentest.Compare(t, requests, build(t, requests)(requests), want)
}

func TestFacts(t *testing.T) {
	template := mustParse(t, "<late>/%{b}%F/%{a}%{b}/%{c d}%%")
	if got := template.Headers(); !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("headers are %q", got)
	}
	if w := template.Warnings(); len(w) != 2 || w[0].Offset != 11 || !strings.Contains(w[0].Msg, "%Y-%m-%d") || w[1].Offset != 23 {
		t.Errorf("warnings are %v", w)
	}
	for source, want := range map[string]bool{"%%%q%{a}%[ip]": false, "%t": true, "%s": true, "%p": true} {
		if got := mustParse(t, source).NeedsTimestamp(); got != want {
			t.Errorf("%q needs a timestamp: got %v", source, got)
		}
	}
	_, err := Parse(parts("<late>/%[host]"))
	if e, ok := errors.AsType[*Error](err); !ok || e.Offset != 7 || !strings.Contains(e.Msg, "%{host}") {
		t.Errorf("got %#v", err)
	}
}

// FuzzParse checks that a template is refused at a percent sign, or becomes
// well-formed Go.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"/a/%Y%m/%{h}", "%[x]", "%{", "%Y\n*/`\"'\xff\x00\uFEFF%[FQDN]%", "%q%s%t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		template, err := Parse([]Part{{Text: source}})
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || source[e.Offset] != '%' {
				t.Fatalf("bad error %#v", err)
			}
			return
		}
		file := jen.NewFile("p")
		value := template.Generate(file, "expand")
		file.Var().Id("_").Op("=").Add(value)
		if err := file.Render(io.Discard); err != nil {
			t.Fatal(err)
		}
	})
}
