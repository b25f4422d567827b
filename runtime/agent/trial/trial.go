// Package trial is the program behind flumec try. Generated code wires one source's
// interceptors and selector into an agent that is never started, so no destination
// and no stored state is touched.
package trial

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/interceptor"
)

// Trial is what generated code tells of an agent beyond its wiring.
type Trial struct {
	source    *agent.Source
	channels  map[string]namer
	sinks     []sink
	last      string     // the interceptor that ran last
	multiline *Multiline // or nil
}

type sink struct {
	name, channel string
	destination   namer // or nil
}

// Main is the whole of a generated main function. Its arguments are those that
// flumec gives: -Dname=value, -Hname=value for a header, and -json.
func Main(wire func(*agent.Agent, *Trial)) {
	var in input
	properties := component.Properties{}
	var javaFlags []string
	for i, args := range [][]string{strings.Fields(os.Getenv("JAVA_OPTS")), os.Args[1:]} {
		for _, arg := range args {
			name, value, _ := strings.Cut(arg[min(len(arg), 2):], "=")
			switch own := i > 0; {
			case strings.HasPrefix(arg, "-D"):
				properties[name] = value
			case own && strings.HasPrefix(arg, "-H"):
				in.headers = event.Set(in.headers, name, []byte(value))
			case own && arg == "-json":
				in.json = true
			case !own:
				javaFlags = append(javaFlags, arg)
			}
		}
	}

	a, t := agent.New(agent.Info{}, agent.Options{Properties: properties, JavaFlags: javaFlags}), &Trial{channels: map[string]namer{}}
	wire(a, t)
	err := a.Err()
	if err == nil {
		var done func()
		done, err = t.source.OpenForTrial()
		if err == nil {
			err = t.run(in, os.Stdin, os.Stdout)
		}
		done()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "flumec: %v\n", err)
		os.Exit(1)
	}
}

// Source sets the source to try.
func (t *Trial) Source(s *agent.Source) { t.source = s }

// Interceptor returns i in a form that lets the trial name it when it drops an event.
func (t *Trial) Interceptor(name string, i interceptor.Interceptor) interceptor.Interceptor {
	return traced{t, name, i}
}

type traced struct {
	trial *Trial
	name  string
	inner interceptor.Interceptor
}

func (i traced) Intercept(e *event.Draft) bool {
	i.trial.last = i.name
	return i.inner.Intercept(e)
}

// Channel says where a channel keeps its events.
func (t *Trial) Channel(name string, d *Destination) { t.channels[name] = d.namer() }

// Sink adds a sink. Its destination may be nil.
func (t *Trial) Sink(name, channel string, d *Destination) {
	t.sinks = append(t.sinks, sink{name, channel, d.namer()})
}

func (t *Trial) run(in input, r io.Reader, w io.Writer) error {
	out := bufio.NewWriter(w)
	try := func(n int, e event.Event) error {
		outcomes, err := t.source.Try(e)
		if err != nil {
			return fmt.Errorf("event %d: %w", n, err)
		}
		for _, o := range outcomes {
			t.print(out, n, o)
		}
		return out.Flush() // Someone may be typing.
	}
	if t.multiline == nil || in.json {
		return in.each(r, try)
	}
	records := joiner{Multiline: *t.multiline, try: try}
	if err := in.each(r, records.add); err != nil {
		return err
	}
	return records.flush()
}

func (t *Trial) print(w io.Writer, n int, o agent.Outcome) {
	fmt.Fprintf(w, "event %d: %s\n", n, shown(o.Event.Body))
	switch {
	case o.Rejected:
		fmt.Fprintf(w, "  set aside: %s\n", shown([]byte(o.Err.Error())))
		return
	case o.Err != nil:
		fmt.Fprintf(w, "  fault: %s\n", shown([]byte(o.Err.Error())))
	}
	if o.Filtered {
		fmt.Fprintf(w, "  dropped by interceptor %s\n", cmp.Or(o.FilteredBy, t.last))
		return
	}
	byName := func(a, b event.Header) int { return strings.Compare(a.Name, b.Name) }
	for _, h := range slices.SortedFunc(slices.Values(o.Event.Headers), byName) {
		fmt.Fprintf(w, "  header %s = %s\n", shown([]byte(h.Name)), shown(h.Value))
	}
	for _, name := range o.Required {
		t.printChannel(w, "channel", name, &o.Event)
	}
	for _, name := range o.Optional {
		t.printChannel(w, "optional channel", name, &o.Event)
	}
	if len(o.Required)+len(o.Optional) == 0 {
		fmt.Fprintln(w, "  dropped by the selector, which has no channel for it")
	}
}

func (t *Trial) printChannel(w io.Writer, kind, name string, e *event.Event) {
	fmt.Fprintf(w, "  %s %s%s\n", kind, name, t.channels[name].suffix(e))
	for _, s := range t.sinks {
		if s.channel == name {
			fmt.Fprintf(w, "    sink %s%s\n", s.name, s.destination.suffix(e))
		}
	}
}

// shown returns text as it is, or quoted if that would hide or blur any of it.
func shown(text []byte) string {
	if len(text) == 0 || text[0] == '"' || len(bytes.TrimSpace(text)) < len(text) || !utf8.Valid(text) ||
		bytes.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(string(text))
	}
	return string(text)
}
