package properties

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/value/setting"
)

// Entry is one key and its value, with escapes undone and ends trimmed.
type Entry struct {
	Key, Value     string
	KeyAt, ValueAt Range
	// Offsets has the place in the file of each byte of Value, and then of its end.
	Offsets []int32

	// Dropped is each backslash in the value that escapes nothing, with the character after it.
	Dropped []Range
	// LostBackslash, unless it is empty, is one that a blank keeps from continuing the line.
	LostBackslash Range

	// These two are errors.
	BadEscapes []Range // each \u that lacks its digits
	BadText    Range   // unless it is empty, the first character of the value that could not be decoded
}

// Entry reads a line that is neither blank nor a comment.
func (l *Line) Entry() Entry {
	var e Entry
	keyEnd, start := l.Split()
	end := start + len(strings.TrimRightFunc(l.Text[start:], setting.IsBlank))
	if endsInEscape(l.Text[start:end]) {
		end--
		e.LostBackslash = l.Range(end, len(l.Text))
	}
	e.KeyAt = l.Range(0, keyEnd)
	e.ValueAt = l.Range(start, end)
	if bad := strings.IndexRune(l.Text[start:end], utf8.RuneError); bad >= 0 {
		e.BadText = l.Range(start+bad, start+bad+utf8.RuneLen(utf8.RuneError))
	}

	key, value := l.unescape(0, keyEnd), l.unescape(start, end)
	e.Key = JavaTrim(key.text)
	e.Value = JavaTrim(value.text)
	lead := len(value.text) - len(strings.TrimLeftFunc(value.text, isJavaBlank))
	e.Offsets = value.offsets[lead : lead+len(e.Value)+1]
	e.Dropped = value.dropped
	e.BadEscapes = slices.Concat(key.badEscapes, value.badEscapes)
	return e
}

// JavaTrim removes what Java's String.trim does.
func JavaTrim(s string) string { return strings.TrimFunc(s, isJavaBlank) }

func isJavaBlank(r rune) bool { return r <= ' ' }

// unescaped is a key or a value.
type unescaped struct {
	text                string
	offsets             []int32
	dropped, badEscapes []Range
}

var controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

func (l *Line) unescape(start, end int) (u unescaped) {
	text := make([]byte, 0, end-start)
	u.offsets = make([]int32, 0, end-start+1)
	for i := start; i < end; {
		rest := l.Text[i:end]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case strings.HasPrefix(rest, `\u`):
			var isWhole bool
			r, size, isWhole = unicodeEscape(rest)
			if !isWhole {
				u.badEscapes = append(u.badEscapes, l.Range(i, i+len(`\u`)))
			}
		case r == '\\' && len(rest) > 1:
			r, size = utf8.DecodeRuneInString(rest[1:])
			size++
			if control, isControl := controls[r]; isControl {
				r = control
			} else if !strings.ContainsRune(`\=:#! `, r) {
				u.dropped = append(u.dropped, l.Range(i, i+size))
			}
		}
		text = utf8.AppendRune(text, r)
		for len(u.offsets) < len(text) {
			u.offsets = append(u.offsets, int32(l.offset(i)))
		}
		i += size
	}
	u.text = string(text)
	u.offsets = append(u.offsets, int32(l.Range(start, end).End))
	return u
}

// unicodeEscape reads \uXXXX, or two that are a surrogate pair.
func unicodeEscape(s string) (r rune, size int, isWhole bool) {
	const length = len(`\u0000`)
	unit := func(s string) (rune, bool) {
		if len(s) < length || !strings.HasPrefix(s, `\u`) {
			return 0, false
		}
		n, err := strconv.ParseUint(s[len(`\u`):length], 16, 16)
		return rune(n), err == nil
	}
	r, isWhole = unit(s)
	if !isWhole {
		return 'u', len(`\u`), false
	}
	if !utf16.IsSurrogate(r) {
		return r, length, true
	}
	low, _ := unit(s[length:])
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
		return r, length, false
	}
	return r, 2 * length, true
}
