package escape_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
)

// hourly is /logs/%Y%m%d%H/%{host}.
var hourly = escape.Template{
	Prefix: "/logs/",
	Rest: func(dst []byte, x *escape.Expander, e *event.Event) []byte {
		return x.Header(x.Time(dst, 0), e, "host")
	},
	Times: []datetime.Formatter{func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, "2006010215/") }},
	Timed: true,
}

func with(pairs ...string) *event.Event {
	e := &event.Event{}
	for i := 0; i < len(pairs); i += 2 {
		e.Headers = append(e.Headers, event.Header{Name: pairs[i], Value: []byte(pairs[i+1])})
	}
	return e
}

func TestZeroTemplateIsEmpty(t *testing.T) {
	var zero escape.Template
	if got, err := zero.Bind(escape.Options{}).Append([]byte("x"), with()); string(got) != "x" || err != nil || !zero.IsConstant() {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadTimestamp(t *testing.T) {
	x := hourly.Bind(escape.Options{})
	for _, e := range []*event.Event{with(), with("timestamp", ""), with("timestamp", "2024-03-05"), with("timestamp", "1 ")} {
		if got, err := x.Append([]byte("x"), e); string(got) != "x" || !errors.Is(err, escape.ErrTimestamp) {
			t.Errorf("%s: got %q, %v", e, got, err)
		}
	}
}

func TestLocalClock(t *testing.T) {
	millis := escape.Template{Timed: true, Rest: func(dst []byte, x *escape.Expander, e *event.Event) []byte { return x.Millis(dst, e) }}
	before := time.Now().UnixMilli()
	got, err := millis.Bind(escape.Options{UseLocalClock: true}).Append(nil, with("timestamp", "1"))
	if n, _ := strconv.ParseInt(string(got), 10, 64); err != nil || n < before || n > time.Now().UnixMilli() {
		t.Errorf("got %q, %v", got, err)
	}
	x := hourly.Bind(escape.Options{Zone: time.UTC, UseLocalClock: true, RoundUnit: time.Hour, RoundValue: 5})
	if got, err := x.AppendAt(nil, with(), time.Date(2024, 3, 5, 23, 0, 0, 0, time.UTC)); string(got) != "/logs/2024030520/" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSafePath(t *testing.T) {
	for _, c := range []struct {
		prefix, a, b, suffix string
		safe                 bool
	}{
		{"/logs/", "a/b", "", "/x", true},
		{"/logs/", "a..b", "...", "", true},
		{"/logs/x", "..", "", "", true},
		{"../logs/", "a", "", "", true},
		{"", "/var/log/app.log", "", "", true},
		{"hdfs://nn:8020", "/a", "", "", true},
		{"hdfs://nn/", "/a", "", "", true},
		{"file:///", "a", "", "", true},
		{"/logs/", "..", "", "/x", false},
		{"/logs/", "a/../../b", "", "", false},
		{"/logs/", `..\b`, "", "", false},
		{"/logs/", ".", ".", "", false},
		{"/logs/.", ".", "", "", false},
		{"/logs/.", "", "", "./x", false},
		{"/logs/..", "/a", "", "", false},
		{"/logs/", "a\x00", "", "", false},
		{"", "../a", "", "", false},
		{"hdfs://nn", ".example/a", "", "", false},
		{"/", "/example/a", "", "", false},
	} {
		template := escape.Template{Prefix: c.prefix, Rest: func(dst []byte, x *escape.Expander, e *event.Event) []byte {
			return append(x.Header(x.Header(dst, e, "a"), e, "b"), c.suffix...)
		}}
		e, path := with("a", c.a, "b", c.b), c.prefix+c.a+c.b+c.suffix
		if got, err := template.Bind(escape.Options{}).Append(nil, e); string(got) != path || err != nil {
			t.Errorf("%q unchecked: got %q, %v", path, got, err)
		}
		got, err := template.Bind(escape.Options{SafePath: true}).Append([]byte("x"), e)
		if c.safe && (err != nil || string(got) != "x"+path) || !c.safe && (!errors.Is(err, escape.ErrUnsafePath) || string(got) != "x") {
			t.Errorf("%q: got %q, %v", path, got, err)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	x := hourly.Bind(escape.Options{SafePath: true, RoundUnit: time.Minute, RoundValue: 10})
	events := []*event.Event{with("timestamp", "1709600825678", "host", "a"), with("timestamp", "1809600825678")}
	var dst []byte
	allocs := testing.AllocsPerRun(10, func() {
		for _, e := range events {
			dst, _ = x.Append(dst[:0], e)
		}
	})
	if allocs != 0 || len(dst) == 0 {
		t.Errorf("%v allocations for %q", allocs, dst)
	}
}

func BenchmarkAppend(b *testing.B) {
	x, e := hourly.Bind(escape.Options{SafePath: true}), with("timestamp", "1709600825678", "host", "web-1")
	var dst []byte
	for b.Loop() {
		dst, _ = x.Append(dst[:0], e)
	}
}
