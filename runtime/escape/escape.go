// Package escape expands compiled templates with Flume's escapes, such as
// /logs/%Y%m%d/%{host}.
package escape

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/event"
)

// Errors that wrap one of these are the event's fault, and would recur on every
// try. Any other error from Append is an outage.
var (
	ErrTimestamp  = errors.New("no usable timestamp header")
	ErrUnsafePath = errors.New("unsafe path")
)

// Template is text with escapes. The compiler fills it in. The zero value is
// empty text.
type Template struct {
	// Prefix is the fixed text before the first escape, or all the text if
	// there is none.
	Prefix string
	// Rest appends what follows Prefix, by calling the Expander's methods. It is
	// nil if nothing does.
	Rest func(dst []byte, x *Expander, e *event.Event) []byte
	// Times are the stretches of the template that depend only on the second.
	Times []datetime.Formatter
	// Late is text after the first escape that is known only at start-up.
	Late []string
	// Timed is set if Rest needs the event's time.
	Timed bool
}

// Text returns the template that always expands to s.
func Text(s string) Template { return Template{Prefix: s} }

// IsConstant reports whether every event expands to t.Prefix.
func (t Template) IsConstant() bool { return t.Rest == nil }

// Options say how a template is expanded.
type Options struct {
	// Zone is the zone of time escapes. Nil means time.Local.
	Zone *time.Location
	// RoundUnit is time.Second, time.Minute or time.Hour to round that field of
	// the wall clock down to a multiple of RoundValue, or 0 not to round.
	RoundUnit  time.Duration
	RoundValue int
	// UseLocalClock takes the time from the clock, not the timestamp header.
	UseLocalClock bool
	// SafePath refuses an event whose headers would lead out of the template's
	// Prefix.
	SafePath bool
	// AppendValue, if set, appends what %{name} stands for, in place of the header's value.
	AppendValue func(dst []byte, e *event.Event, name string) ([]byte, error)
}

// Expander expands one template. It is not safe for concurrent use.
type Expander struct {
	template Template
	options  Options

	second  int64    // of the last event, before rounding
	rounded int64    // the same after rounding
	times   [][]byte // template.Times at rounded

	// The state of one call of Append.
	millis    int64
	sawHeader bool
	err       error
}

// Bind returns an Expander for t.
func (t Template) Bind(options Options) *Expander {
	if options.Zone == nil {
		options.Zone = time.Local
	}
	options.RoundValue = max(options.RoundValue, 1)
	return &Expander{
		template: t,
		options:  options,
		second:   math.MinInt64,
		rounded:  math.MinInt64,
		times:    make([][]byte, len(t.Times)),
	}
}

// Append appends the template's expansion for e. With an error it returns dst as
// it was.
func (x *Expander) Append(dst []byte, e *event.Event) ([]byte, error) {
	switch {
	case x.template.Rest == nil:
		return append(dst, x.template.Prefix...), nil
	case x.template.Timed && x.options.UseLocalClock:
		return x.AppendAt(dst, e, time.Now())
	case x.template.Timed:
		millis, err := timestamp(e)
		if err != nil {
			return dst, err
		}
		x.setTime(millis)
	}
	return x.expand(dst, e)
}

// AppendAt is like Append, but now stands for the local clock. A sink that reads
// the clock once can keep a path and a file name in step.
func (x *Expander) AppendAt(dst []byte, e *event.Event, now time.Time) ([]byte, error) {
	if !x.template.Timed || !x.options.UseLocalClock {
		return x.Append(dst, e)
	}
	x.setTime(now.UnixMilli())
	return x.expand(dst, e)
}

func (x *Expander) expand(dst []byte, e *event.Event) ([]byte, error) {
	x.sawHeader, x.err = false, nil
	out := x.template.Rest(append(dst, x.template.Prefix...), x, e)
	if x.err == nil && x.sawHeader && x.options.SafePath {
		x.err = checkPath(out[len(dst):], len(x.template.Prefix))
	}
	if x.err != nil {
		return dst, x.err
	}
	return out, nil
}

func timestamp(e *event.Event) (int64, error) {
	text, ok := e.Header("timestamp")
	if !ok {
		return 0, fmt.Errorf("%w: the event has none", ErrTimestamp)
	}
	millis, plain := int64(0), len(text) > 0 && len(text) <= 18
	for _, c := range text {
		plain = plain && c-'0' <= 9
		millis = millis*10 + int64(c-'0')
	}
	if plain {
		return millis, nil
	}
	millis, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %.40q is not a count of milliseconds", ErrTimestamp, text)
	}
	return millis, nil
}

func (x *Expander) setTime(millis int64) {
	x.millis = millis
	second := time.UnixMilli(millis).Unix()
	if second == x.second {
		return
	}
	x.second = second
	if x.options.RoundUnit != 0 {
		second = x.round(second)
	}
	if second == x.rounded {
		return
	}
	x.rounded = second
	t := time.Unix(second, 0).In(x.options.Zone)
	for i, format := range x.template.Times {
		x.times[i] = format(x.times[i][:0], t)
	}
}

// round lowers one field of the wall clock, so buckets start afresh with each
// minute, hour or day.
func (x *Expander) round(unix int64) int64 {
	t := time.Unix(unix, 0).In(x.options.Zone)
	hour, minute, second := t.Clock()
	var excess int
	switch n := x.options.RoundValue; x.options.RoundUnit {
	case time.Hour:
		excess = hour%n*3600 + minute*60 + second
	case time.Minute:
		excess = minute%n*60 + second
	default:
		excess = second % n
	}
	_, offset := t.Zone()
	return datetime.FromWall(unix+int64(offset-excess), x.options.Zone)
}
