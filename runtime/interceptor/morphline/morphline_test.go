package morphline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/value/morphline"
)

// words reads JSON, splits its field "text", and makes the body of each choice of two words.
func words(host morphline.Host) morphline.Step {
	read := &morphline.ReadJSON{}
	extract := &morphline.ExtractJSONPaths{Paths: []morphline.Path{{Field: "text", Steps: []string{"text"}}}}
	split := &morphline.Split{Input: "text", Output: "word", Separator: morphline.Literal(" ")}
	set := morphline.SetValues{
		{Field: morphline.Body, Expression: morphline.Expression{Parts: []morphline.Part{{Field: "word"}, {Text: "+"}, {Field: "word"}}}},
		{Field: "word"}, {Field: "old"}, {Field: "_attachment_mimetype"},
	}
	rest := func(r *morphline.Record) bool {
		return extract.Apply(r) && split.Apply(r) && set.Apply(r) && host.Emit(r)
	}
	return func(r *morphline.Record) bool {
		r.At("readJson (m.conf:1)")
		return read.Each(r, rest)
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		production bool
		body, want string
	}{
		{false, `{"text":"\u00e9"}`, "kept {kept=1, text=é} é+é"},
		{false, ``, "dropped: morphline: the command readJson (m.conf:1) failed"},
		{false, `{`, "set aside: morphline: the body is not valid JSON"},
		{true, `{`, "dropped: morphline: the body is not valid JSON"},
		{true, `{} {}`, "set aside: morphline: an interceptor may make only one record"},
		{false, `{"text":"a b"}`, `set aside: morphline: the field "_attachment_body" has several values`},
		{false, `{"text":"` + strings.Repeat("a ", 5000) + `"}`, "set aside: morphline: a record has more than 10000 values"},
		{false, strings.Repeat("[", 1001), "set aside: morphline: the body's JSON is nested more than 1000 deep"},
	} {
		e, d := agenttest.Event(c.body, "old", "0", "kept", "1"), event.NewDraft(event.Of())
		d.Load(&e)
		keep := New(Config{File: morphline.File{Program: words}, ProductionMode: c.production}).Intercept(&d)
		got := fmt.Sprint("dropped: ", d.Err())
		if keep {
			got = "kept " + d.String()
		} else if d.Rejected() {
			got = fmt.Sprint("set aside: ", d.Err())
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%.40s: got %.200s, want %s", c.body, got, c.want)
		}
	}
}

func TestNoAllocationPerEvent(t *testing.T) {
	const events = 2000 // A new batch's buffers double a few times.
	i, e := New(Config{File: morphline.File{Program: words}}), agenttest.Event(`{"n":1.5,"text":"\u00e9"}`, "old", "0")
	if n := testing.AllocsPerRun(3, func() {
		d := event.NewDraft(event.Of())
		for range events {
			d.Load(&e)
			i.Intercept(&d)
			d.Finish(new(event.Event))
		}
	}); n > events/50 {
		t.Errorf("%v allocations for %d events", n, events)
	}
}
