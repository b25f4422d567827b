package parse

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

var now = time.Date(2024, 12, 20, 12, 0, 0, 0, time.UTC)

func newParser(rules *Rules) *Parser {
	return &Parser{Rules: rules, clock: clock{read: func() time.Time { return now }}}
}

// describe returns each event without its facility and severity, and with its time as text.
func describe(events []event.Event) string {
	var lines []string
	for _, e := range events {
		e.Headers = slices.DeleteFunc(slices.Clone(e.Headers), func(h event.Header) bool { return h.Name == "Facility" || h.Name == "Severity" })
		var millis int64
		if _, err := fmt.Sscan(string(e.Value("timestamp")), &millis); err == nil {
			event.Set(e.Headers, "timestamp", []byte(time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.999")))
		}
		lines = append(lines, strings.ReplaceAll(e.String(), "flume.syslog.", ""))
	}
	return strings.Join(lines, "\n")
}

// What both do as Flume does is tested against Flume. These are the rest.
func TestWhereFlumeGoesWrong(t *testing.T) {
	defer func(local *time.Location) { time.Local = local }(time.Local)
	time.Local = time.FixedZone("east", 2*3600)
	for _, c := range []struct {
		multiport         bool
		keep, input, want string
	}{
		{false, "", "<13>1 2024-03-05T10:00:15.003Z h a\n", "{priority=13, version=1, timestamp=2024-03-05T10:00:15.003, host=h} a"},
		{false, "", "<13>2024-03-05T10:00:15.5-01:00 h a\n", "{priority=13, timestamp=2024-03-05T11:00:15.5, host=h} a"},
		{false, "", "<13>Dec  5 10:00:00 h a\r\n", "{priority=13, timestamp=2024-12-05T08:00:00, host=h} a\r"},
		{false, "", "<13>1 - h \xff\n<14>plain\n<1\nnext\n", "{priority=13, version=1, host=h} \xff\n{} <14>plain\n{status=Invalid} <1\n{status=Invalid} next"},
		{false, "timestamp hostname", "<13>1 - - a\n", "{priority=13, version=1} - - a"},
		{false, "", "<13>- h no end", "{priority=13, host=h, status=Incomplete} no end"},
		{false, "", "<13>1 - 2001:db8::1 a\n<13>1 - ::1 b\n", "{priority=13, version=1, host=2001:db8::1} a\n{priority=13, version=1, host=::1} b"},
		{false, "", "<13>- fe80::1%eth0 a\n<13>- ::ffff:10.0.0.1 b\n", "{priority=13, host=fe80::1%eth0} a\n{priority=13, host=::ffff:10.0.0.1} b"},
		{false, "", "<13>- cafe: a\n<13>- App::Log: b\n<13>- : c\n", "{} <13>- cafe: a\n{} <13>- App::Log: b\n{} <13>- : c"},
		{true, "", "<13>Jun  5 10:00:00 h a\n", "{Priority=13, timestamp=2024-06-05T10:00:00, host=h} a"},
		{true, "", "<13>Jan  5 10:00:00 h a\n", "{Priority=13, timestamp=2025-01-05T10:00:00, host=h} a"},
		{true, "", "<13>Feb 29 10:00:00 h a\n", "{Priority=13, timestamp=2024-02-29T10:00:00, host=h} a"},
		{true, "", "<13>Dec 5 10:00:00 host a\x00b\n", "{Priority=13, timestamp=2024-12-05T10:00:00, host=host} a\x00b"},
		{true, "", "<13>Hello world this is text\n", "{status=Invalid} <13>Hello world this is text"},
		{true, "", "\n<13>1 2024-02-30T10:00:15Z h a\n\n<13>- h b\n", "{status=Invalid} <13>1 2024-02-30T10:00:15Z h a\n{Priority=13, timestamp=2024-12-20T12:00:00, host=h} b"},
	} {
		b := event.Of()
		newParser(&Rules{Multiport: c.multiport, Keep: KeepOf(c.keep), MaxLine: 100}).Lines(b, []byte(c.input), Broken)
		if got := describe(b.Events); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.input, got, c.want)
		}
	}
}

// A stream gives the same events however reads divide it, although only the lines
// of one read share their work. With keepFields = all, no byte goes missing.
func FuzzLines(f *testing.F) {
	f.Add([]byte("<13>Dec  5 10:00:00 h a\n<13>Dec  5 10:00:00 h b\n<13>Dec  5 10:00:00 h \n\n<13>1 2024-03-05T10:00:15.003+01:00 - c\n<1>- h d"), uint8(60), uint8(5))
	for _, keep := range []Keep{0, keepPriority | keepHostname, keepAll} {
		f.Add(traffic(3)[:3000], uint8(255), uint8(keep))
	}
	f.Add([]byte("<13>1 - h \xff\n<14>2024-03-05T10:00:15Z "+strings.Repeat("long ", 20)), uint8(30), uint8(16))
	f.Add([]byte("11 <13>- h a\nb4 text\n<13>- h c\n30 <13>- h cut short"), uint8(8), uint8(16))
	f.Add([]byte("<13>- h a\nb\x00<13>- h c\x00d\n\x00"), uint8(8), uint8(16))
	counted := regexp.MustCompile(`\d <\d`)
	f.Fuzz(func(t *testing.T, input []byte, maxLine, keep uint8) {
		for _, multiport := range []bool{false, true} {
			rules := &Rules{Multiport: multiport, Keep: min(Keep(keep), keepAll), MaxLine: int(maxLine) + 1}
			whole, pieces, p := event.Of(), event.Of(), newParser(rules)
			newParser(rules).Lines(whole, input, Broken)
			var rest []byte
			for _, c := range input {
				rest = p.Lines(pieces, append(slices.Clip(rest), c), More)
			}
			p.Lines(pieces, rest, Broken)
			if bytes.IndexByte(input, 0) >= 0 {
				continue // What a NUL means depends on whether the sender pauses after it.
			}
			if a, b := fmt.Sprint(whole.Events), fmt.Sprint(pieces.Events); a != b {
				t.Fatalf("at once: %q\nby bytes: %q", a, b)
			}
			var kept []byte
			for _, e := range whole.Events {
				kept = append(kept, e.Body...)
			}
			if rules.Keep == keepAll && !counted.Match(input) && !bytes.Equal(kept, bytes.ReplaceAll(input, []byte("\n"), nil)) {
				t.Fatalf("kept only %q", kept)
			}
		}
	})
}

// traffic is 1,000 lines from so many hosts.
func traffic(hosts int) (text []byte) {
	for i := range 1000 {
		text = fmt.Appendf(text, "<%d>Dec 20 10:00:%02d web%d app[7]: %s\n", 8+i%hosts%16, i/500, i%hosts, strings.Repeat("x", 210))
	}
	return text
}

func parseAll(p *Parser, pool *event.Pool, text []byte) {
	b := pool.Get()
	p.Lines(b, text, More)
	b.Release()
}

func TestNoAllocationPerEvent(t *testing.T) {
	for _, multiport := range []bool{false, true} {
		p, text, pool := newParser(&Rules{Multiport: multiport, Keep: keepHostname, MaxLine: 2500}), traffic(100), new(event.Pool)
		if allocs := testing.AllocsPerRun(20, func() { parseAll(p, pool, text) }); allocs > 40 || p.Invalid > 0 {
			t.Errorf("%.0f allocations for 1,000 events, of which %d are invalid", allocs, p.Invalid)
		}
	}
}

func BenchmarkLines(b *testing.B) {
	for _, hosts := range []int{10, 1000} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			p, text, pool := newParser(&Rules{Multiport: true, MaxLine: 2500}), traffic(hosts), new(event.Pool)
			for b.Loop() {
				parseAll(p, pool, text)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*1000), "ns/event")
		})
	}
}
