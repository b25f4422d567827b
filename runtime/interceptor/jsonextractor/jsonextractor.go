package jsonextractor

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// Interceptor sets headers from fields.
type Interceptor struct {
	targets  []target
	preserve bool
	finder   finder
	text     []byte
}

type target struct {
	Header
	field    *node
	fallback []byte
	shift    int   // the power of ten from Unit to milliseconds
	noTime   error // for a field that is not in Unit
}

var shifts = map[string]int{"seconds": 3, "microseconds": -3, "nanoseconds": -6}

// New returns a json_extractor interceptor. Each path must pass ParsePath.
func New(c Config) *Interceptor {
	i := &Interceptor{preserve: c.PreserveExisting}
	i.finder.isLoose = c.Syntax == "fastjson"
	for _, h := range c.Headers {
		steps, err := ParsePath(h.Path)
		if err != nil {
			panic("json_extractor: the path of " + h.Name + " " + err.Error())
		}
		i.targets = append(i.targets, target{
			Header: h, field: i.finder.root.add(steps), fallback: []byte(h.Default), shift: shifts[h.Unit],
			noTime: fmt.Errorf("json_extractor: header %s: the field %s is not a number of %s", h.Name, h.Path, h.Unit),
		})
	}
	return i
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if err := i.finder.find(e); err != nil {
		e.Fault(err)
	}
	for n := range i.targets {
		t := &i.targets[n]
		if i.preserve && e.Has(t.Name) {
			continue
		}
		if value, ok := i.value(e, t); ok {
			e.SetHeader(t.Name, value)
		} else if len(t.fallback) > 0 {
			e.SetHeader(t.Name, t.fallback)
		}
	}
	return true
}

func (i *Interceptor) value(e *event.Draft, t *target) (value []byte, ok bool) {
	if value = t.field.value; value == nil || value[0] == 'n' {
		return nil, false
	}
	switch {
	case value[0] != '"':
	case jsonscan.Escaped(value):
		i.text = jsonscan.AppendText(i.text[:0], value)
		value = e.Copy(i.text)
	default:
		value = value[1 : len(value)-1]
	}

	var millis int64
	switch {
	case t.Pattern != nil:
		var err error
		if millis, err = t.Pattern(value); err != nil {
			e.Fault(fmt.Errorf("json_extractor: header %s: %w", t.Name, err))
			return nil, false
		}
	case t.Unit == "":
		return value, true
	case t.shift >= 0 && isPlain(value):
		i.text = append(append(i.text[:0], value...), "000"[:t.shift]...)
		return e.Copy(i.text), true
	default:
		if millis, ok = Scale(value, t.shift); !ok {
			e.Fault(t.noTime)
			return nil, false
		}
	}
	i.text = strconv.AppendInt(i.text[:0], millis, 10)
	return e.Copy(i.text), true
}

// isPlain reports whether a number is positive, whole, and short enough to scale by adding zeros.
func isPlain(number []byte) bool {
	for _, c := range number {
		if c-'0' > 9 {
			return false
		}
	}
	return len(number) > 0 && len(number) <= 15 && number[0] != '0'
}

// Scale returns the whole part of a decimal number times ten to the power of
// shift. It works on digits, since a float64 cannot hold a time in nanoseconds.
func Scale(number []byte, shift int) (n int64, ok bool) {
	if len(number) == 0 || number[0] != '-' && number[0]-'0' > 9 || jsonscan.Value(number, 0, 0) != len(number) {
		return 0, false
	}
	number, negative := bytes.CutPrefix(number, []byte("-"))
	whole := -1
	for at, c := range number {
		if c == '.' {
			whole = at
		} else if c > '9' {
			exponent, err := strconv.ParseInt(string(number[at+1:]), 10, 8)
			if err != nil {
				return 0, false
			}
			number, shift = number[:at], shift+int(exponent)
			break
		}
	}
	if whole < 0 {
		whole = len(number)
	}
	for place := range whole + shift {
		if n >= 1e17 {
			return 0, false
		}
		if n *= 10; place >= whole {
			place++ // past the point
		}
		if place < len(number) {
			n += int64(number[place] - '0')
		}
	}
	if negative {
		n = -n
	}
	return n, true
}
