// Package props reads a properties file, and reports what is wrong with its text.
package props

import (
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/value/properties"
	"github.com/flumec/flumec/runtime/value/setting"
)

// MaxSize is the most bytes in a file.
const MaxSize = properties.MaxSize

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
	file := diag.NewFile(name, properties.Decode(data, encoding), order)
	if at := strings.IndexByte(file.Text, 0); at >= 0 {
		log.Errorf(diag.Span{File: file, Start: at, End: at + 1}, "a NUL byte: this is not %s text", encoding).
			Fix("save the file as UTF-8, or name its encoding, as in --encoding UTF-16LE")
		return nil
	}

	var (
		entries  []*Entry
		silenced []string // by the comments just above
	)
	for line := range properties.Lines(file.Text) {
		if comment, ok := strings.CutPrefix(line.Text, "#"); ok {
			silenced = append(silenced, noWarn(comment)...)
			continue
		}
		if line.Text != "" && !line.IsComment {
			entries = append(entries, newEntry(file, line, encoding, log))
		}
		for n := line.First; n <= line.Last && silenced != nil; n++ {
			file.Silence(n, silenced)
		}
		silenced = nil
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

func spanOf(file *diag.File, at properties.Range) diag.Span {
	return diag.Span{File: file, Start: at.Start, End: at.End}
}

func newEntry(file *diag.File, line *properties.Line, encoding charset.Charset, log *diag.Log) *Entry {
	hideSecrets(file, line)
	read := line.Entry()
	e := &Entry{Key: read.Key, Value: read.Value, KeySpan: spanOf(file, read.KeyAt), ValueSpan: spanOf(file, read.ValueAt), offsets: read.Offsets}
	for _, at := range read.Dropped {
		e.Dropped = append(e.Dropped, spanOf(file, at))
	}

	var none properties.Range
	if read.LostBackslash != none {
		log.Warnf(diag.LostBackslash, spanOf(file, read.LostBackslash), "a blank follows this backslash, so the value does not go on to the next line").
			Fix("remove the blank")
	}
	for _, at := range read.BadEscapes {
		log.Errorf(spanOf(file, at), `\u must be followed by the four hex digits of a character`).Fix(`write \\u for a backslash and a u`)
		e.Broken = true
	}
	if read.BadText != none {
		log.Errorf(spanOf(file, read.BadText), "this value is not valid %s", encoding).
			Fix("save the file as UTF-8, or name its encoding, as in --encoding GBK")
		e.Broken = true
	}
	return e
}
