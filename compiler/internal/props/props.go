// Package props reads a properties file as java.util.Properties does, and keeps
// the place of every key and value.
//
// The library undoes the escapes. Logical lines are cut here, because it has no
// positions, and differs from Java on continuations, empty keys and surrogates.
package props

import (
	"bytes"
	"cmp"
	"errors"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/value/setting"
)

// MaxSize is the most bytes in a file.
const MaxSize = 4 << 20

// Entry is one key and its value, with escapes undone and ends trimmed.
type Entry struct {
	Key, Value         string
	KeySpan, ValueSpan diag.Span
	// Dropped is each backslash in the value that escapes nothing, with the
	// character after it.
	Dropped []diag.Span
	// Broken is set if the value has an error, which has been reported.
	Broken bool

	offsets []int32 // in the file, of each byte of Value and then of its end
}

// Within returns the place of Value[start:end].
func (e *Entry) Within(start, end int) diag.Span {
	if start < 0 || start > end || end >= len(e.offsets) {
		return e.ValueSpan
	}
	return diag.Span{File: e.ValueSpan.File, Start: int(e.offsets[start]), End: int(e.offsets[end])}
}

// KeyFrom returns the place of Key[start:end], or of the whole key if that is
// not written plainly.
func (e *Entry) KeyFrom(start, end int) diag.Span {
	at := e.KeySpan
	if at.Text() == e.Key {
		at.Start, at.End = at.Start+start, at.Start+end
	}
	return at
}

// Parse returns a file's entries in order. Its text is in encoding, unless it
// begins with a byte order mark.
func Parse(name string, order int, data []byte, encoding charset.Charset, log *diag.Log) []*Entry {
	if len(data) > MaxSize {
		log.Errorf(diag.Span{}, "%s is larger than %d MB, the limit for a configuration", name, MaxSize>>20)
		return nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what is bad.
	if bytes.Equal(text, data) {
		text, _ = encoding.AppendDecode(nil, data, charset.Replace)
	}
	file := diag.NewFile(name, strings.ToValidUTF8(string(text), "\uFFFD"), order)
	if at := strings.IndexByte(file.Text, 0); at >= 0 {
		log.Errorf(diag.Span{File: file, Start: at, End: at + 1}, "a NUL byte: this is not %s text", encoding).
			Fix("save the file as UTF-8, or name its encoding, as in --encoding UTF-16LE")
		return nil
	}

	var (
		entries  []*Entry
		silenced []string // by the comments just above
	)
	for n := 1; n <= file.Lines(); {
		l, next := logicalLine(file, n)
		if l.text != "" {
			entries = append(entries, l.entry(encoding, log))
		}
		if comment, ok := strings.CutPrefix(setting.Trim(file.Line(n).Text()), "#"); ok {
			silenced = append(silenced, noWarn(comment)...)
		} else {
			for ; n < next && silenced != nil; n++ {
				file.Silence(n, silenced)
			}
			silenced = nil
		}
		n = next
	}
	return entries
}

// noWarn returns the names in a comment of the form "flumec:no-warn NAME...".
func noWarn(comment string) []string {
	names, ok := strings.CutPrefix(setting.Trim(comment), "flumec:no-warn")
	if !ok {
		return nil
	}
	return setting.List(strings.ReplaceAll(names, ",", " "), "")
}

// line is a logical line: one or more of the file's, joined.
type line struct {
	file   *diag.File
	text   string
	pieces []piece
}

// piece says that text[from:] comes from an offset in the file.
type piece struct{ from, offset int }

func (l *line) offset(i int) int {
	p := l.pieces[sort.Search(len(l.pieces), func(n int) bool { return l.pieces[n].from > i })-1]
	return p.offset + i - p.from
}

func (l *line) span(start, end int) diag.Span {
	at := diag.Span{File: l.file, Start: l.offset(start), End: l.offset(start)}
	if end > start {
		at.End = l.offset(end-1) + 1
	}
	return at
}

// logicalLine reads from line n on, and returns the number of the next. The
// result is empty for a blank line or a comment.
func logicalLine(file *diag.File, n int) (l line, next int) {
	var text strings.Builder
	l.file = file
	for more := true; more && n <= file.Lines(); n++ {
		at := file.Line(n)
		rest := strings.TrimLeftFunc(at.Text(), setting.IsBlank)
		if text.Len() == 0 && (strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "!")) {
			return line{}, n + 1
		}
		l.pieces = append(l.pieces, piece{text.Len(), at.End - len(rest)})
		if more = endsInEscape(rest); more {
			rest = rest[:len(rest)-1]
		}
		text.WriteString(rest)
	}
	l.text = text.String()
	return l, n
}

func endsInEscape(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

// split finds where the key ends, and where the value starts.
func (l *line) split() (keyEnd, valueStart int) {
	keyEnd = len(l.text)
	escaped := false
	for i, r := range l.text {
		if !escaped && (r == '=' || r == ':' || setting.IsBlank(r)) {
			keyEnd = i
			break
		}
		escaped = !escaped && r == '\\'
	}
	rest := strings.TrimLeftFunc(l.text[keyEnd:], setting.IsBlank)
	if strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") {
		rest = strings.TrimLeftFunc(rest[1:], setting.IsBlank)
	}
	return keyEnd, len(l.text) - len(rest)
}

func (l *line) entry(encoding charset.Charset, log *diag.Log) *Entry {
	keyEnd, start := l.split()
	end := start + len(strings.TrimRightFunc(l.text[start:], setting.IsBlank))
	if endsInEscape(l.text[start:end]) {
		log.Warnf(diag.LostBackslash, l.span(end-1, len(l.text)), "a blank follows this backslash, so the value does not go on to the next line").
			Fix("remove the blank")
		end--
	}
	e := &Entry{KeySpan: l.span(0, keyEnd), ValueSpan: l.span(start, end)}
	l.hideSecrets(keyEnd, start)

	key, value := l.scan(0, keyEnd, log), l.scan(start, end, log)
	if bad := strings.IndexRune(l.text[start:end], utf8.RuneError); bad >= 0 {
		log.Errorf(l.span(start+bad, start+bad+3), "this value is not valid %s", encoding).
			Fix("save the file as UTF-8, or name its encoding, as in --encoding GBK")
		value.broken = true
	}
	var err error
	if e.Key, e.Value, err = unescape(key.text, value.text); err != nil {
		log.Errorf(e.KeySpan, "cannot read this line: %v", err)
		e.Broken = true
		return e
	}
	e.Key, e.Dropped, e.Broken = JavaTrim(e.Key), value.dropped, key.broken || value.broken

	lead := len(e.Value) - len(strings.TrimLeftFunc(e.Value, javaBlank))
	if len(value.offsets) == len(e.Value)+1 {
		e.offsets = value.offsets[lead : lead+len(JavaTrim(e.Value))+1]
	}
	e.Value = JavaTrim(e.Value)
	return e
}

func unescape(key, value string) (string, string, error) {
	if !strings.Contains(key, `\`) && !strings.Contains(value, `\`) {
		return key, value, nil
	}
	// The letter lets an empty key parse.
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte("k" + key + "=" + value))
	if err != nil || parsed.Len() != 1 {
		return "", "", cmp.Or(err, errors.New("it is not one entry"))
	}
	key = parsed.Keys()[0]
	value, _ = parsed.Get(key)
	return key[1:], value, nil
}

// JavaTrim removes what Java's String.trim does.
func JavaTrim(s string) string { return strings.TrimFunc(s, javaBlank) }

func javaBlank(r rune) bool { return r <= ' ' }

// scanned is a key or a value, made ready for the library.
type scanned struct {
	text    string  // with surrogate pairs joined, and bad escapes defused
	offsets []int32 // in the file, of each byte that the text will turn into
	dropped []diag.Span
	broken  bool
}

func (l *line) scan(start, end int, log *diag.Log) (s scanned) {
	var text strings.Builder
	text.Grow(end - start)
	s.offsets = make([]int32, 0, end-start+1)
	for i := start; i < end; {
		rest := l.text[i:end]
		r, size := utf8.DecodeRuneInString(rest)
		unit := rest[:size]
		switch {
		case strings.HasPrefix(rest, `\u`):
			var ok bool
			if r, size, ok = unicodeEscape(rest); !ok {
				log.Errorf(l.span(i, i+2), `\u must be followed by the four hex digits of a character`).Fix(`write \\u for a backslash and a u`)
				s.broken = true
			}
			if unit = rest[:size]; !ok || size > len(`\u0000`) {
				unit = string(r)
			}
		case r == '\\':
			r, size = utf8.DecodeRuneInString(rest[1:])
			size++
			if unit = rest[:size]; !strings.ContainsRune(`\tnrf=:#! `, r) {
				s.dropped = append(s.dropped, l.span(i, i+size))
			}
		}
		text.WriteString(unit)
		for range utf8.RuneLen(r) {
			s.offsets = append(s.offsets, int32(l.offset(i)))
		}
		i += size
	}
	s.text, s.offsets = text.String(), append(s.offsets, int32(l.span(start, end).End))
	return s
}

// unicodeEscape reads \uXXXX, or two that are a surrogate pair.
func unicodeEscape(s string) (r rune, size int, ok bool) {
	unit := func(s string) (rune, bool) {
		if len(s) < 6 || s[:2] != `\u` {
			return 0, false
		}
		n, err := strconv.ParseUint(s[2:6], 16, 16)
		return rune(n), err == nil
	}
	if r, ok = unit(s); !ok {
		return 'u', 2, false
	}
	if !utf16.IsSurrogate(r) {
		return r, 6, true
	}
	low, _ := unit(s[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6, false
	}
	return r, 12, true
}
