package morphline

import (
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/escape"
)

// Translate is the command translate.
type Translate struct {
	Field      string
	Dictionary map[string]Value
	Fallback   *Value
}

// Apply runs the command.
func (c *Translate) Apply(r *Record) bool {
	return r.change(c.Field, func(v Value) (Value, bool) {
		v, ok := c.Dictionary[string(r.Text(v))]
		if !ok && c.Fallback != nil {
			return *c.Fallback, true
		}
		return v, ok
	})
}

// ToString is the command toString.
type ToString struct {
	Field string
	Trim  bool
}

// Apply runs the command.
func (c *ToString) Apply(r *Record) bool {
	return r.change(c.Field, func(v Value) (Value, bool) {
		if c.Trim {
			return Value{Text, trimControls(r.Text(v))}, true
		}
		return Value{Text, r.Text(v)}, true
	})
}

// ToByteArray is the command toByteArray.
type ToByteArray struct {
	Field   string
	Charset charset.Charset
}

// Apply runs the command.
func (c *ToByteArray) Apply(r *Record) bool {
	return r.change(c.Field, func(v Value) (Value, bool) {
		text := r.Text(v)
		if v.Kind != Bytes && !c.Charset.IsUTF8() {
			text = r.run.keep(c.Charset.AppendEncode(r.run.scratch[:0], text))
		}
		return Value{Bytes, text}, true
	})
}

// ConvertTimestamp is the command convertTimestamp.
type ConvertTimestamp struct {
	Field                 string
	Inputs                []datetime.ZonedParser
	Output                datetime.Formatter
	InputZone, OutputZone *time.Location
}

// Apply runs the command.
func (c *ConvertTimestamp) Apply(r *Record) bool {
	return r.change(c.Field, func(v Value) (Value, bool) {
		text := r.Text(v)
		for _, parse := range c.Inputs {
			if millis, err := parse(text, c.InputZone); err == nil {
				return Value{Text, r.run.keep(c.Output(r.run.scratch[:0], time.UnixMilli(millis).In(c.OutputZone)))}, true
			}
		}
		return v, false
	})
}

// Zone takes the results of zone.Load, for an id that the compiler has tried.
func Zone(loc *time.Location, err error) *time.Location {
	if err != nil {
		panic(err)
	}
	return loc
}

// ParseMillis reads the format unixTimeInMillis.
func ParseMillis(text []byte, _ *time.Location) (int64, error) {
	return strconv.ParseInt(string(text), 10, 64)
}

// ParseSeconds reads the format unixTimeInSeconds.
func ParseSeconds(text []byte, _ *time.Location) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 54) // So that the milliseconds fit.
	return n * 1000, err
}

// AppendMillis writes the format unixTimeInMillis.
func AppendMillis(dst []byte, t time.Time) []byte { return strconv.AppendInt(dst, t.UnixMilli(), 10) }

// AppendSeconds writes the format unixTimeInSeconds.
func AppendSeconds(dst []byte, t time.Time) []byte {
	return strconv.AppendInt(dst, t.UnixMilli()/1000, 10)
}

// Target is the field that a command fills, and whether one that has a value keeps it.
type Target struct {
	Field    string
	Preserve bool
}

func (t *Target) keeps(r *Record) bool { return t.Preserve && r.has(t.Field) }

// AddCurrentTime is the command addCurrentTime.
type AddCurrentTime struct{ Target }

// Apply runs the command.
func (c *AddCurrentTime) Apply(r *Record) bool {
	return c.keeps(r) || r.set(c.Field, Value{Scalar, r.run.keep(AppendMillis(r.run.scratch[:0], time.Now()))})
}

// AddLocalHost is the command addLocalHost.
type AddLocalHost struct {
	Target
	UseIP bool

	asked bool
	host  []byte
}

// Apply runs the command. As in Kite, a host with no address leaves the field empty.
func (c *AddLocalHost) Apply(r *Record) bool {
	if !c.asked {
		find := escape.FQDN
		if c.asked = true; c.UseIP {
			find = escape.IP
		}
		host, err := find()
		if c.host = []byte(host); err != nil {
			slog.Warn("addLocalHost cannot find this host", "error", err)
		}
	}
	if c.keeps(r) {
		return true
	}
	r.remove(c.Field)
	return len(c.host) == 0 || r.set(c.Field, Value{Text, c.host})
}

// GenerateUUID is the command generateUUID.
type GenerateUUID struct {
	Target
	Prefix string

	random [16 * 16]byte
	left   int // bytes of random
}

// Apply runs the command.
func (c *GenerateUUID) Apply(r *Record) bool {
	if c.keeps(r) {
		return true
	}
	if c.left == 0 {
		c.left, _ = rand.Read(c.random[:]) // It cannot fail.
	}
	c.left -= 16
	id := c.random[c.left : c.left+16]
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	text := hex.AppendEncode(append(r.run.scratch[:0], c.Prefix...), id[:4])
	for _, part := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		text = hex.AppendEncode(append(text, '-'), part)
	}
	return r.set(c.Field, Value{Text, r.run.keep(text)})
}
