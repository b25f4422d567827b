package interceptor_test

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/interceptor"
	"github.com/flumec/flumec/runtime/interceptor/host"
	"github.com/flumec/flumec/runtime/interceptor/regexextractor"
	"github.com/flumec/flumec/runtime/interceptor/regexextractor/millis"
	"github.com/flumec/flumec/runtime/interceptor/regexfilter"
	"github.com/flumec/flumec/runtime/interceptor/removeheader"
	"github.com/flumec/flumec/runtime/interceptor/searchreplace"
	"github.com/flumec/flumec/runtime/interceptor/static"
	"github.com/flumec/flumec/runtime/interceptor/timestamp"
	"github.com/flumec/flumec/runtime/interceptor/uuid"
	"github.com/flumec/flumec/runtime/regex"
)

// group stands in for a generated pattern: (text)(never)?. It gives up on "hard".
type group struct {
	text  string
	spans [6]int
}

func (l *group) Search(s []byte, from int) ([]int, error) {
	at := bytes.Index(s[from:], []byte(l.text))
	switch {
	case string(s) == "hard":
		return nil, regex.ErrTooComplex
	case at < 0:
		return nil, nil
	}
	start, end := from+at, from+at+len(l.text)
	l.spans = [6]int{start, end, start, end, -1, -1}
	return l.spans[:], nil
}

func (l *group) Match(s []byte) (bool, error) {
	spans, err := l.Search(s, 0)
	return spans != nil, err
}

func grouped(text string) *group { return &group{text: text} }

func extractor(convert regexextractor.Converter) interceptor.Interceptor {
	return regexextractor.New(regexextractor.Config{
		Regex: grouped("cat"), Serializers: []regexextractor.Group{{Name: "pet", Type: convert}, {Name: "old"}, {Name: "surplus"}},
	})
}

func TestStockInterceptors(t *testing.T) {
	ip, err := escape.IP()
	withHost := `\{old=1, h=` + regexp.QuoteMeta(ip) + `\} a cat`
	if err != nil {
		withHost = `\{old=1\} a cat`
	}
	const id = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`
	for name, c := range map[string]struct {
		interceptor.Interceptor
		want string // for the event {old=1} a cat; empty if it is dropped
	}{
		"timestamp":        {timestamp.New(timestamp.Config{HeaderName: "old"}), `\{old=\d{13}\} a cat`},
		"timestamp kept":   {timestamp.New(timestamp.Config{HeaderName: "old", PreserveExisting: true}), `\{old=1\} a cat`},
		"host":             {host.New(host.Config{HostHeader: "h", UseIP: true}), withHost},
		"host kept":        {host.New(host.Config{HostHeader: "old", PreserveExisting: true}), `\{old=1\} a cat`},
		"static":           {static.New(static.Config{Key: "old", Value: "2"}), `\{old=2\} a cat`},
		"static kept":      {static.New(static.Config{Key: "old", Value: "2", PreserveExisting: true}), `\{old=1\} a cat`},
		"uuid":             {uuid.New(uuid.Config{HeaderName: "old", Prefix: "x-"}), `\{old=x-` + id + `\} a cat`},
		"uuid kept":        {uuid.New(uuid.Config{HeaderName: "old", PreserveExisting: true}), `\{old=1\} a cat`},
		"remove by name":   {removeheader.New(removeheader.Config{WithName: "old"}), `\{\} a cat`},
		"remove by list":   {removeheader.New(removeheader.Config{FromList: "a;old", FromListSeparator: grouped(";")}), `\{\} a cat`},
		"remove by match":  {removeheader.New(removeheader.Config{Matching: grouped("old")}), `\{\} a cat`},
		"remove nothing":   {removeheader.New(removeheader.Config{WithName: "Old", Matching: grouped("new")}), `\{old=1\} a cat`},
		"filter match":     {regexfilter.New(regexfilter.Config{Regex: grouped("cat")}), `\{old=1\} a cat`},
		"filter miss":      {regexfilter.New(regexfilter.Config{Regex: grouped("dog")}), ``},
		"filter exclude":   {regexfilter.New(regexfilter.Config{Regex: grouped("cat"), ExcludeEvents: true}), ``},
		"replace":          {searchreplace.New(searchreplace.Config{SearchPattern: grouped("a"), ReplaceString: regex.Replacement{{Group: 1}, {Text: "!"}}}), `\{old=1\} a! ca!t`},
		"replace by empty": {searchreplace.New(searchreplace.Config{SearchPattern: grouped("a ")}), `\{old=1\} cat`},
		"extract":          {extractor(nil), `\{pet=cat\} a cat`},
		"extract millis":   {extractor(millis.New(millis.Config{Pattern: func([]byte) (int64, error) { return -42, nil }})), `\{pet=-42\} a cat`},
	} {
		t.Run(name, func(t *testing.T) {
			original := agenttest.Event("a cat", "old", "1")
			var (
				pool  event.Pool
				draft event.Draft
				last  event.Event
				kept  bool
			)
			const events = 1000
			allocations := testing.AllocsPerRun(20, func() {
				b := pool.Get()
				draft = event.NewDraft(b)
				for range events {
					draft.Load(&original)
					kept = c.Intercept(&draft)
					draft.Finish(&last)
				}
				b.Release()
			})
			// Buffers grow, and the race detector empties pools, but not for each event.
			if allocations > events/20 {
				t.Errorf("%v allocations for %d events", allocations, events)
			}
			if kept != (c.want != "") || kept && !regexp.MustCompile("^"+c.want+"$").MatchString(last.String()) {
				t.Errorf("got %s, kept: %v; want %s", last, kept, c.want)
			}
			if original.String() != "{old=1} a cat" {
				t.Errorf("the shared event became %s", original)
			}
		})
	}
}

func TestEachEventHasItsOwnIDAndThePresentTime(t *testing.T) {
	ids, clock := uuid.New(uuid.Config{HeaderName: "id"}), timestamp.New(timestamp.Config{HeaderName: "at"})
	f := (&agenttest.Flow{Intercept: func(e *event.Draft) bool { return ids.Intercept(e) && clock.Intercept(e) }}).Start(t)
	before := time.Now().UnixMilli()
	f.Put(make([]event.Event, 500)...)
	seen := map[string]bool{}
	for _, e := range f.Take(500) {
		seen[string(e.Value("id"))] = true
		if at, _ := strconv.ParseInt(string(e.Value("at")), 10, 64); at < before || at > time.Now().UnixMilli() {
			t.Fatalf("the time of %s is not between the put and now", e)
		}
	}
	if len(seen) != 500 {
		t.Errorf("500 events have %d ids", len(seen))
	}
}

func TestAnEventThatAPatternCannotJudgeDoesNotGoOn(t *testing.T) {
	for _, i := range []interceptor.Interceptor{
		regexfilter.New(regexfilter.Config{Regex: grouped("x"), ExcludeEvents: true}),
		searchreplace.New(searchreplace.Config{SearchPattern: grouped("x")}),
	} {
		f := (&agenttest.Flow{Intercept: i.Intercept}).Start(t)
		f.Put(agenttest.Lines("before", "hard", "after\xff")...)
		if got := agenttest.Bodies(f.Take(2)); !slices.Equal(got, []string{"before", "after\xff"}) {
			t.Errorf("%T passed on %q", i, got)
		}
		f.WaitLog(regex.ErrTooComplex.Error())
	}
}

func TestABadTimeDoesNotBlockTheFlow(t *testing.T) {
	i := extractor(millis.New(millis.Config{Pattern: func([]byte) (int64, error) { return 0, errors.New("no such day") }}))
	f := (&agenttest.Flow{Intercept: i.Intercept}).Start(t)
	f.Put(agenttest.Lines("a cat")...)
	if got := f.Take(1)[0].String(); got != "{} a cat" || !strings.Contains(f.Log(), "header pet is not set: no such day") {
		t.Errorf("got %s", got)
	}
}

func TestReplacingKeepsTheCharset(t *testing.T) {
	i := searchreplace.New(searchreplace.Config{SearchPattern: grouped("é"), ReplaceString: regex.Replacement{{Text: "ü"}}, Charset: charset.UTF16BE()})
	f := (&agenttest.Flow{Intercept: i.Intercept}).Start(t)
	f.Put(agenttest.Lines("\x00a\x00\xe9", "odd")...)
	if got := agenttest.Bodies(f.Take(2)); !slices.Equal(got, []string{"\x00a\x00\xfc", "odd"}) {
		t.Errorf("got %q", got)
	}
}
