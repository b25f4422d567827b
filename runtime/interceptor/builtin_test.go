package interceptor_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/interceptor"
	"github.com/flumec/flumec/runtime/interceptor/headerextractor"
	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
	"github.com/flumec/flumec/runtime/interceptor/jsonfilter"
	"github.com/flumec/flumec/runtime/interceptor/regexclassifier"
	"github.com/flumec/flumec/runtime/interceptor/regexextractor"
	"github.com/flumec/flumec/runtime/interceptor/template"
)

// literal is a pattern of plain text, all of which is group 1.
type literal struct {
	text  []byte
	spans [4]int
}

func (l *literal) Match(s []byte) (bool, error) { return bytes.Contains(s, l.text), nil }

func (l *literal) Search(s []byte, _ int) ([]int, error) {
	at := bytes.Index(s, l.text)
	if l.spans = [4]int{at, at + len(l.text), at, at + len(l.text)}; at < 0 {
		return nil, nil
	}
	return l.spans[:], nil
}

const appLog = `{"common":{"ar":"230000","ba":"iPhone","ch":"Appstore","mid":"mid_520311","uid":"417"},"page":{"during_time":13551,"page_id":"good\u005fdetail"},"ts":1700000000}`

var builtIns = []struct {
	name        string
	interceptor interceptor.Interceptor
	body, want  string
}{
	{"json_filter", jsonfilter.New(jsonfilter.Config{}), appLog, "{file=a.log} " + appLog},
	{"json_filter of a number", jsonfilter.New(jsonfilter.Config{}), "1", "{file=a.log} 1"},
	{"json_filter of objects", jsonfilter.New(jsonfilter.Config{ObjectsOnly: true}), "1", "dropped"},
	{"json_filter of half a body", jsonfilter.New(jsonfilter.Config{}), appLog[:50], "dropped"},
	{"json_filter past its limit", jsonfilter.New(jsonfilter.Config{}), strings.Repeat("[", 1001), "set aside"},
	{"json_extractor", jsonextractor.New(jsonextractor.Config{PreserveExisting: true, Headers: []jsonextractor.Header{
		{Name: "timestamp", Path: "ts", Unit: "seconds"}, {Name: "page", Path: "page.page_id"}, {Name: "file", Path: "ts"},
	}}), appLog, "{file=a.log, timestamp=1700000000000, page=good_detail} " + appLog},
	{"header_extractor", headerextractor.New(headerextractor.Config{Header: "file", Extract: regexextractor.Config{
		Regex: &literal{text: []byte("log")}, Serializers: []regexextractor.Group{{Name: "kind"}},
	}}), "x", "{file=a.log, kind=log} x"},
	{"regex_classifier", regexclassifier.New(regexclassifier.Config{Header: "topic", Rules: []regexclassifier.Rule{
		{Name: "start", Regex: &literal{text: []byte("start")}}, {Name: "page", Regex: &literal{text: []byte("page")}},
	}}), "page", "{file=a.log, topic=page} page"},
	{"template", template.New(template.Config{
		Prefix: escape.Text("<"), Suffix: escape.Text(">"), Headers: []template.Header{{Name: "k", Value: escape.Text("v")}},
	}), "x", "{file=a.log, k=v} <x>"},
	{"template of a body", template.New(template.Config{Body: fileAndBody}), `"x"`, `{file=a.log} a.log"x"`},
	{"template for JSON", template.New(template.Config{Body: fileAndBody, Escape: "json"}), "\"x\n", `{file=a.log} a.log\"x\n`},
	{"template around JSON", template.New(template.Config{Prefix: escape.Text(`"`), Escape: "json"}), `\`, `{file=a.log} "\\`},
}

// fileAndBody is the template %{file}%{body}.
var fileAndBody = escape.Template{Rest: func(dst []byte, x *escape.Expander, e *event.Event) []byte {
	return x.Header(x.Header(dst, e, "file"), e, "body")
}}

func TestATemplateSetsAsideWhatJSONCannotHold(t *testing.T) {
	var d event.Draft
	e := agenttest.Event("\xff")
	if run(&d, event.Of(), template.New(template.Config{Escape: "json"}), &e, 1) || !d.Rejected() {
		t.Errorf("the event became %q", d.String())
	}
}

// run passes a batch of copies of e, and returns the last draft.
func run(d *event.Draft, b *event.Batch, i interceptor.Interceptor, e *event.Event, events int) (keep bool) {
	*d = event.NewDraft(b)
	for range events {
		d.Load(e)
		keep = i.Intercept(d)
		d.Finish(new(event.Event))
	}
	return keep
}

func TestBuiltIns(t *testing.T) {
	for _, c := range builtIns {
		var d event.Draft
		e, got := agenttest.Event(c.body, "file", "a.log"), "dropped"
		if run(&d, event.Of(), c.interceptor, &e, 1) {
			got = d.String()
		} else if d.Rejected() {
			got = "set aside"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		// A new batch's buffers double a few times. Nothing else may allocate.
		const events = 2000
		if n := testing.AllocsPerRun(3, func() { run(&d, event.Of(), c.interceptor, &e, events) }); n > events/50 {
			t.Errorf("%s: %v allocations for %d events", c.name, n, events)
		}
	}
}

func BenchmarkBuiltIns(b *testing.B) {
	for _, c := range builtIns {
		b.Run(c.name, func(b *testing.B) {
			var (
				d    event.Draft
				pool event.Pool
			)
			e := agenttest.Event(c.body, "file", "a.log")
			b.SetBytes(int64(100 * len(c.body)))
			for b.Loop() {
				batch := pool.Get()
				run(&d, batch, c.interceptor, &e, 100)
				batch.Release()
			}
		})
	}
}
