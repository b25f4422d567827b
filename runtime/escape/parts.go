package escape

import (
	"strconv"

	"github.com/flumec/flumec/runtime/event"
)

// The methods in this file are for a Template's Rest to call.

// Time appends the template's Times[i].
func (x *Expander) Time(dst []byte, i int) []byte { return append(dst, x.times[i]...) }

// Late appends the template's Late[i].
func (x *Expander) Late(dst []byte, i int) []byte { return append(dst, x.template.Late[i]...) }

// Header appends %{name}: the header's value, or nothing.
func (x *Expander) Header(dst []byte, e *event.Event, name string) []byte {
	x.sawHeader = true
	if x.options.AppendValue != nil {
		out, err := x.options.AppendValue(dst, e, name)
		if err != nil {
			x.err = err
			return dst
		}
		return out
	}
	value, _ := e.Header(name)
	return append(dst, value...)
}

// Seconds appends %s: the Unix time, after rounding.
func (x *Expander) Seconds(dst []byte) []byte {
	if x.options.RoundUnit != 0 {
		return strconv.AppendInt(dst, x.rounded, 10)
	}
	return strconv.AppendInt(dst, x.millis/1000, 10)
}

// Millis appends %t: the timestamp as it is written, never rounded.
func (x *Expander) Millis(dst []byte, e *event.Event) []byte {
	if x.options.UseLocalClock {
		return strconv.AppendInt(dst, x.millis, 10)
	}
	value, _ := e.Header("timestamp")
	return append(dst, value...)
}

// Host appends the result of Hostname, IP or FQDN.
func (x *Expander) Host(dst []byte, lookup func() (string, error)) []byte {
	text, err := lookup()
	if err != nil {
		x.err = err
	}
	return append(dst, text...)
}
