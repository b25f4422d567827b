package datetime

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

// build compiles patterns into one program, which testdata/driver.go drives.
func build(t *testing.T, patterns []*Pattern) gentest.Program {
	t.Helper()
	f, table, seen := jen.NewFile("main"), jen.Dict{}, map[string]bool{}
	for i, p := range patterns {
		if seen[key(p)] {
			continue
		}
		seen[key(p)] = true
		format, err := p.GenerateFormatter(f, "format"+strconv.Itoa(i))
		if err != nil {
			t.Fatal(err)
		}
		parse, err := p.GenerateParser(f, "parse"+strconv.Itoa(i))
		if err != nil {
			parse = jen.Nil()
		}
		table[jen.Lit(key(p))] = jen.Values(format, parse)
	}
	f.Var().Id("patterns").Op("=").Map(jen.String()).Id("compiled").Values(table)
	return gentest.Go(t, f, "testdata/driver.go")
}

func key(p *Pattern) string { return p.dialect.String() + "\t" + p.source }

func request(verb string, p *Pattern, zone, value string) string {
	return strings.Join([]string{verb, key(p), zone, value}, "\t")
}

func mustParse(t *testing.T, pattern string, d Dialect) *Pattern {
	t.Helper()
	p, err := Parse(pattern, d)
	if err != nil {
		t.Fatalf("%q: %v", pattern, err)
	}
	return p
}

func TestGeneratedCode(t *testing.T) {
	const simple = SimpleDateFormat
	cases := []struct {
		verb                       string
		dialect                    Dialect
		pattern, zone, value, want string
	}{
		{"parse", Joda, "yyyy-MM-dd HH:mm", "GMT+8", "2024-3-5 09:07", "1709600820000"},
		{"parse", Joda, "dd/MMM/yyyy:HH:mm:ss Z", "UTC", "05/mar/2024:09:07:05 +08:00", "1709600825000"},
		{"parse", Joda, "MMM d", "UTC", "February 29", "951782400000"},
		{"parse", Joda, "ss.SSS", "UTC", "01.5", "1500"},
		{"parse", simple, "ss.SSS", "UTC", "01.5 and more", "1005"},
		{"parse", simple, "yyyyMMdd", "UTC", "20230229", "1677628800000"},
		{"parse", Joda, "yyyy-MM-dd HH:mm", "America/New_York", "2023-11-05 01:30", "1699162200000"},
		{"parse", simple, "yyyy-MM-dd HH:mm", "America/New_York", "2023-11-05 01:30", "1699165800000"},
		{"parse", simple, "yyyy-MM-dd HH:mm z", "Asia/Shanghai", "2024-03-05 09:07 CST", "1709600820000"},
		{"explain", Joda, "yyyyMMdd", "UTC", "20230229", `cannot read the time "20230229": there is no such date`},
		{"explain", Joda, "MMM d", "UTC", "Mar  5", `cannot read the time "Mar  5": expected a day of the month at byte 4`},
		{"explain", Joda, "MMM d", "UTC", "Mar-5", `cannot read the time "Mar-5": expected " " at byte 3`},
		{"explain", Joda, "MMM d", "UTC", "Mar 5th", `cannot read the time "Mar 5th": expected the end at byte 5`},
		{"explain", Joda, "yyyy-MM-dd HH:mm", "PST", "2024-03-10 02:30", `cannot read the time "2024-03-10 02:30": the clocks skipped it in America/Los_Angeles`},
		{"format", Joda, "YYYY-MM-dd'T'hh 'o''clock' */\"", "UTC", "1735603200000", `2024-12-31T12 o'clock */"`},
		{"format", simple, "YYYY年MM月 XXX", "IST", "1735603200000", "2025年12月 +05:30"},
		{"allocs", Joda, "EEE dd/MMM/yy:HH:mm:ss.SSS Z", "UTC", "Tue 05/Mar/24:09:07:05.678 +0000", "0"},
		{"allocs", Joda, "yyyy HH ZZZ", "Asia/Tokyo", "2024 09 Asia/Tokyo", "0"},
		{"allocs", simple, "EEE MMM dd HH:mm:ss z yy", "PST", "Tue Mar 05 09:07:05 PST 24", "0"},
	}
	var patterns []*Pattern
	var requests, want []string
	for _, c := range cases {
		p := mustParse(t, c.pattern, c.dialect)
		patterns, requests, want = append(patterns, p), append(requests, request(c.verb, p, c.zone, c.value)), append(want, c.want)
	}
	gentest.Compare(t, requests, build(t, patterns)(requests), want)
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		pattern string
		offset  int
		want    string
	}{
		{Joda, "", 0, "empty"},
		{Joda, "yyyy-MM-ddTHH", 10, "write 'T' if it is text"},
		{Joda, "HH XXX", 3, `write "Z"`},
		{Joda, "HH zzzz", 3, "not supported"},
		{Joda, strings.Repeat("d-", 501), 1000, "longer than"},
		{SimpleDateFormat, "HH XXXX", 3, "X, XX or XXX"},
		{SimpleDateFormat, "HH 'h", 3, "never closed"},
		{SimpleDateFormat, "dd YYYY", 3, "not read"},
	} {
		p, err := Parse(c.pattern, c.dialect)
		if err == nil {
			_, err = p.GenerateParser(jen.NewFile("p"), "parse")
		}
		if e, ok := errors.AsType[*Error](err); !ok || e.Offset != c.offset || !strings.Contains(e.Msg, c.want) {
			t.Errorf("%q: got %#v, want %q at %d", c.pattern, err, c.want, c.offset)
		}
	}
}

// FuzzParse checks that a pattern is refused at a place within it, or becomes
// well-formed Go.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"yyyy-MM-dd'T'HH:mm:ss.SSSZ", "''", "'a\n*/`\"'", "\xff\x00\uFEFFd", "GCxwekKaEDzZZZ", "LWFuXX"} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, pattern string, joda bool) {
		dialect := SimpleDateFormat
		if joda {
			dialect = Joda
		}
		file := jen.NewFile("p")
		p, err := Parse(pattern, dialect)
		if err == nil {
			_, err = p.GenerateFormatter(file, "format")
		}
		if err == nil {
			_, err = p.GenerateParser(file, "parse")
		}
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Offset < 0 || e.Offset > len(pattern)) {
			t.Fatalf("bad error %#v", err)
		}
		if err := file.Render(io.Discard); err != nil {
			t.Fatal(err)
		}
	})
}
