package schema

import (
	"bytes"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Value is a value of some Type. The zero value is NULL. One that is set again
// reuses its memory.
type Value struct {
	Valid bool
	// Int is an integer, 0 or 1 for a Boolean, or since 1970 the days of a Date or the seconds of a Timestamp.
	Int   int64
	Nanos int
	Float float64
	// Bytes is text or Binary, and is not a copy. A Char has no padding.
	Bytes []byte
	// Unscaled is a Decimal times ten to its type's scale.
	Unscaled *big.Int
	// Parts are an Array's elements, a Map's keys and values in turn, or a Struct's fields.
	Parts []Value
}

// Begin makes v a nested value with n parts, all NULL.
func (v *Value) Begin(n int) {
	v.Valid, v.Parts = true, slices.Grow(v.Parts[:0], n)[:n]
	for i := range v.Parts {
		v.Parts[i].Valid = false
	}
}

// Add appends a NULL part, and returns it.
func (v *Value) Add() *Value {
	v.Parts = slices.Grow(v.Parts, 1)[:len(v.Parts)+1]
	part := &v.Parts[len(v.Parts)-1]
	part.Valid = false
	return part
}

// Parse sets v to what text means for a type that is not nested. If it means
// nothing, v is NULL and the result is false.
func (v *Value) Parse(t *Type, text []byte) bool {
	v.Valid = true
	switch t.Kind {
	case String, Binary:
		v.Bytes = text
	case Varchar:
		v.Bytes = truncate(text, t.Size)
	case Char:
		v.Bytes = bytes.TrimRight(truncate(text, t.Size), " ")
	case Boolean:
		if v.Int = 1; !bytes.EqualFold(text, []byte("true")) {
			v.Int, v.Valid = 0, bytes.EqualFold(text, []byte("false"))
		}
	case TinyInt, SmallInt, Int, BigInt:
		v.Int, v.Valid = parseInteger(text, 8<<(t.Kind-TinyInt))
	case Float, Double:
		v.Float, v.Valid = parseFloat(text, 32<<(t.Kind-Float))
	case Decimal:
		if v.Unscaled == nil {
			v.Unscaled = new(big.Int)
		}
		v.Valid = parseDecimal(v.Unscaled, trim(text), t.Size, t.Scale)
	case Date:
		v.Int, v.Valid = parseDate(trim(text))
	case Timestamp:
		v.Int, v.Nanos, v.Valid = parseTimestamp(trim(text))
	default:
		v.Valid = false
	}
	return v.Valid
}

func trim(text []byte) []byte { return bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// truncate keeps the first n characters.
func truncate(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	end := 0
	for ; n > 0 && end < len(text); n-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// parseInteger drops a fraction, as Hive does.
func parseInteger(text []byte, bits int) (int64, bool) {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(fraction) > 0 && len(bytes.TrimLeft(whole, "+-")) == 0 {
		return 0, len(whole) <= 1 && allDigits(fraction)
	}
	n, err := strconv.ParseInt(string(whole), 10, bits)
	return n, err == nil && allDigits(fraction)
}

// parseFloat reads what Java does: a number with an optional suffix, NaN or Infinity.
func parseFloat(text []byte, bits int) (float64, bool) {
	text = trim(text)
	if word := string(bytes.TrimLeft(text, "+-")); word != "NaN" && word != "Infinity" {
		if n := len(text); n > 0 && (text[n-1]|0x20 == 'f' || text[n-1]|0x20 == 'd') {
			text = text[:n-1]
		}
		if bytes.ContainsAny(text, "nN_") {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(string(text), bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseDecimal rounds half up to scale, and fails if more than precision digits remain.
func parseDecimal(n *big.Int, text []byte, precision, scale int) bool {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(string(text[at+1:]), 10, 16)
		if err != nil {
			return false
		}
		text, scale = text[:at], scale+int(exponent)
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var room [2 * maxPrecision]byte
	digits := append(append(room[:0], whole...), fraction...)
	if len(digits) == 0 || !allDigits(digits) {
		return false
	}
	digits = bytes.TrimLeft(digits, "0")
	keep := len(digits) + scale - len(fraction)
	if len(digits) == 0 || keep < 0 {
		n.SetInt64(0)
		return true
	} else if keep > precision {
		return false
	}
	for len(digits) <= keep {
		digits = append(digits, '0')
	}
	if keep <= 18 {
		small, _ := strconv.ParseInt(string(digits[:keep]), 10, 64) // No digits are zero.
		n.SetInt64(small)
	} else {
		n.SetString(string(digits[:keep]), 10)
	}
	if digits[keep] >= '5' {
		if keep == precision && len(bytes.TrimLeft(digits[:keep], "9")) == 0 {
			return false
		}
		n.Add(n, big.NewInt(1))
	}
	if negative {
		n.Neg(n)
	}
	return true
}
