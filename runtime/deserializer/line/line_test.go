package line_test

import (
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/deserializer/line"
	"github.com/flumec/flumec/runtime/event"
)

func open(t testing.TB, c line.Config, in deserializer.Input, text string) deserializer.Reader {
	in.File = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	in.Env = component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil)
	r, err := line.New(c).Open(in)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func readAll(r deserializer.Reader) (bodies []string, resume []int64, err error) {
	for err == nil {
		b := event.Of()
		resume, err = r.Read(b, resume)
		bodies = append(bodies, agenttest.Bodies(b.Events)...)
	}
	return bodies, resume, err
}

func TestLines(t *testing.T) {
	type input = deserializer.Input
	long := strings.Repeat("é", deserializer.PieceSize)
	for name, c := range map[string]struct {
		config line.Config
		in     input
		text   string
		want   []string
		err    string
	}{
		"endings":            {text: "\uFEFFa\r\n\nb\rc", want: []string{"a\r", "", "b\rc"}},
		"later mark":         {text: "a\n\uFEFFb", want: []string{"a", "\uFEFFb"}},
		"only a mark":        {text: "\uFEFF"},
		"marked UTF-16LE":    {text: "\xff\xfea\x00\n\x00\n\x01\n\x00", want: []string{"a", "Ċ"}},
		"marked UTF-16BE":    {text: "\xfe\xff\x00a\x00\n\x01\n", want: []string{"a", "Ċ"}},
		"named and marked":   {in: input{Charset: charset.UTF16LE()}, text: "\xff\xfea\x00", want: []string{"a"}},
		"no mark in Latin-1": {in: input{Charset: charset.Latin1()}, text: "\xff\xfea", want: []string{"ÿþa"}},
		"empty":              {},
		"limit":              {text: "abcd\nabcde\néééééé\n", want: []string{"abcd", "abcde", "", "ééééé", "é"}},
		"pair":               {text: "abcd😀\nabc😀d", want: []string{"abcd", "😀", "abc😀", "d"}},
		"pair alone":         {in: input{MaxLineLength: 1}, text: "😀a", want: []string{"😀", "a"}},
		"over a piece":       {config: line.Config{MaxLineLength: 1 << 30}, text: "a\n" + long + "\nb", want: []string{"a", long, "b"}},
		"fail":               {text: "ok\nb\xffd\nno\n", want: []string{"ok"}, err: "invalid UTF-8 at byte 4"},
		"cut character":      {text: "ok\n\xc3", want: []string{"ok"}, err: "invalid UTF-8 at byte 3"},
		"replace":            {in: input{Policy: charset.Replace}, text: "b\xffd\n", want: []string{"b\uFFFDd"}},
		"ignore":             {in: input{Policy: charset.Ignore}, text: "b\xffd\n", want: []string{"bd"}},
		"UTF-16":             {in: input{Charset: charset.UTF16()}, text: "\xff\xfea\x00\n\x00\n\x01\n\x00", want: []string{"a", "Ċ"}},
		"output":             {config: line.Config{OutputCharset: charset.Latin1()}, text: "é€\n", want: []string{"\xe9?"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.config.MaxLineLength == 0 {
				c.config.MaxLineLength = 5
			}
			got, resume, err := readAll(open(t, c.config, c.in, c.text))
			if !slices.Equal(got, c.want) || errors.Is(err, io.EOF) != (c.err == "") || !strings.Contains(err.Error(), c.err) {
				t.Fatalf("got %.20q, %v; want %.20q, %s", got, err, c.want, c.err)
			}
			for i, offset := range resume {
				c.in.Offset = offset
				if got, _, _ := readAll(open(t, c.config, c.in, c.text)); !slices.Equal(got, c.want[i+1:]) {
					t.Errorf("from byte %d: %.20q", offset, got)
				}
			}
		})
	}
}

func TestAllocations(t *testing.T) {
	const lines = 100000
	r := open(t, line.Config{MaxLineLength: 2048}, deserializer.Input{}, strings.Repeat(strings.Repeat("x", 99)+"\n", lines))
	var pool event.Pool
	var resume []int64
	var events int
	n := testing.AllocsPerRun(20, func() {
		b := pool.Get()
		resume, _ = r.Read(b, resume[:0])
		events = len(b.Events)
		b.Release()
	})
	if events == 0 || n/float64(events) > 0.01 {
		t.Errorf("%v allocations for %d lines", n, events)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, sample := range []struct {
		name, unit string
		repeats    int
	}{{"short", "x", 50}, {"usual", "x", 220}, {"Chinese", "商品 ", 30}, {"long", "x", 10_000}} {
		b.Run(sample.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var text strings.Builder
			lines := 0
			for ; text.Len() < 4<<20; lines++ {
				text.WriteString(strings.Repeat(sample.unit, sample.repeats*3/4+random.IntN(sample.repeats/2)) + "\n")
			}
			var pool event.Pool
			var resume []int64
			for b.Loop() {
				r := open(b, line.Config{MaxLineLength: 1 << 20}, deserializer.Input{}, text.String())
				for err := error(nil); err == nil; {
					batch := pool.Get()
					resume, err = r.Read(batch, resume[:0])
					batch.Release()
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
