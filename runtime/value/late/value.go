package late

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Values reads an agent's late values, and collects what is wrong with them so
// that one start reports it all. Its messages never show a value.
type Values struct {
	properties component.Properties
	errs       []error
	warnings   []string
	keys       []string
}

// NewValues returns a reader with the process's -D properties.
func NewValues(p component.Properties) *Values { return &Values{properties: p} }

// Err returns every fault so far, or nil.
func (v *Values) Err() error { return errors.Join(v.errs...) }

// ErrUnder returns the faults of the keys that begin with prefix.
func (v *Values) ErrUnder(prefix string) error {
	return errors.Join(slices.DeleteFunc(slices.Clone(v.errs), func(err error) bool { return !strings.HasPrefix(err.Error(), prefix) })...)
}

// Warnings returns what was wrong with lenient values.
func (v *Values) Warnings() []string { return v.warnings }

// HasRead reports whether a key has a late value.
func (v *Values) HasRead(key string) bool { return slices.Contains(v.keys, key) }

// Key evaluates the value of a configuration key.
func (v *Values) Key(key string, e Expr) Value {
	v.keys = append(v.keys, key)
	text, err := e(v.properties)
	value := Value{values: v, key: key, text: text}
	if err != nil {
		value.fail(err)
	}
	return value
}

// Value is the text of one key. Its conversions return the zero value after a fault.
type Value struct {
	values *Values
	key    string
	text   string
	quiet  bool // It has had its one fault, or is empty and may be.

	isLenient bool
	fallback  string
}

func (v *Value) fail(err error) {
	if !v.quiet {
		// Several fields may read one key.
		fault := fmt.Errorf("%s: %w", v.key, err)
		if !slices.ContainsFunc(v.values.errs, func(other error) bool { return other.Error() == fault.Error() }) {
			v.values.errs = append(v.values.errs, fault)
		}
	}
	v.quiet = true
}

func (v *Value) check(err error) {
	if err != nil {
		v.fail(fmt.Errorf("the value %w", err))
	}
}

// Default gives the text to use if the value is empty, which Flume takes as unset.
func (v Value) Default(text string) Value {
	if setting.Trim(v.text) == "" {
		v.text = text
	}
	return v
}

// Lenient makes a bad value a warning, as it is in Flume. A bad switch is then off, and any other value has the fallback.
func (v Value) Lenient(fallback string) Value {
	v.isLenient = true
	v.fallback = fallback
	return v
}

// convert gives the value its type.
func convert[T bool | int64 | float64 | string](v Value, parse func(string) (T, error)) T {
	result, err := parse(v.String())
	if err == nil || !v.isLenient || v.quiet {
		v.check(err)
		return result
	}
	v.values.warnings = append(v.values.warnings, fmt.Sprintf("%s: the value %v, so it counts as %q", v.key, err, v.fallback))
	result, _ = parse(v.fallback) // A test reads every default.
	return result
}

// Required makes an empty value a fault.
func (v Value) Required() Value {
	if setting.Trim(v.text) == "" {
		v.fail(errors.New("the value is empty"))
	}
	return v
}

// Optional lets an empty value convert to the zero value.
func (v Value) Optional() Value {
	v.quiet = v.quiet || v.String() == ""
	return v
}

// Pointer returns what read makes of v, or nil if v is empty.
func Pointer[T any](v Value, read func(Value) T) *T {
	if v.String() == "" {
		return nil
	}
	return new(read(v))
}

// Exact returns the text untrimmed, as Flume leaves what a config filter yields.
func (v Value) Exact() string { return v.text }

// String returns the text, trimmed.
func (v Value) String() string { return setting.Trim(v.text) }

// Bool returns true or false.
func (v Value) Bool() bool {
	v.fallback = "false"
	return convert(v, setting.Bool)
}

// Int64 returns a number from low to high.
func (v Value) Int64(low, high int64) int64 {
	return convert(v, func(text string) (int64, error) { return setting.Int(text, low, high) })
}

// Int returns a number from low to high.
func (v Value) Int(low, high int) int { return int(v.Int64(int64(low), int64(high))) }

// Float returns a number that may have a fraction.
func (v Value) Float() float64 { return convert(v, setting.Float) }

// Duration returns from low to high units.
func (v Value) Duration(unit time.Duration, low, high int64) time.Duration {
	return setting.Duration(v.Int64(low, high), unit)
}

// OneOf returns the choice that the value spells.
func (v Value) OneOf(choices ...string) string {
	return convert(v, func(text string) (string, error) { return setting.OneOf(text, choices...) })
}

// List returns the items between sep, or between blanks if sep is empty.
func (v Value) List(sep string) []string { return setting.List(v.text, sep) }
