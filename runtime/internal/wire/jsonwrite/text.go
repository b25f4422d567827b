// Package jsonwrite writes text and events as JSON, without allocating.
package jsonwrite

import (
	"encoding/base64"

	"github.com/flumec/flumec/runtime/internal/scan"
)

// plain is the bytes that stand for themselves in a string.
var plain = scan.NewSet(func(b byte) bool { return b >= ' ' && b != '"' && b != '\\' })

// AppendEscaped appends what stands between the quotes of a string. The text must be UTF-8.
func AppendEscaped(dst, text []byte) []byte {
	for start := 0; start < len(text); {
		end := scan.Span(text, start, &plain)
		dst = append(dst, text[start:end]...)
		if end < len(text) {
			dst = appendEscape(dst, text[end])
		}
		start = end + 1
	}
	return dst
}

func appendEscape(dst []byte, c byte) []byte {
	const digits = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xf])
}

// AppendString appends a string. The text must be UTF-8.
func AppendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	dst = AppendEscaped(dst, text)
	return append(dst, '"')
}

// AppendName appends the name of a member, and the colon. The name must be UTF-8.
func AppendName(dst []byte, name string) []byte {
	dst = append(dst, '"')
	for i := range len(name) {
		if plain.Has(name[i]) {
			dst = append(dst, name[i])
		} else {
			dst = appendEscape(dst, name[i])
		}
	}
	return append(dst, '"', ':')
}

func appendBase64(dst, p []byte) []byte {
	dst = append(dst, '"')
	dst = base64.StdEncoding.AppendEncode(dst, p)
	return append(dst, '"')
}
