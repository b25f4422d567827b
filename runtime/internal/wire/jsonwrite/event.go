package jsonwrite

import (
	"slices"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
)

// The members of an event. A JSON string holds only Unicode, so other bytes come in
// base64, under another name.
const (
	Body          = "body"
	Base64Suffix  = "_base64"
	Headers       = "headers"
	HeadersBase64 = Headers + Base64Suffix
	// HeadersBase64Names has the headers whose very names are not UTF-8. Both their
	// names and their values are in base64.
	HeadersBase64Names = HeadersBase64 + "_names"
)

// AppendHeaders appends the members that hold headers, each with a comma after it.
func AppendHeaders(dst []byte, headers []event.Header) []byte {
	member, appendValue := `"`+Headers+`":{`, AppendString
	if slices.ContainsFunc(headers, func(h event.Header) bool { return !utf8.Valid(h.Value) }) {
		member, appendValue = `"`+HeadersBase64+`":{`, appendBase64
	}
	dst = append(dst, member...)
	hasBinaryName := false
	for i := range headers {
		h := &headers[i]
		if !utf8.ValidString(h.Name) {
			hasBinaryName = true
			continue
		}
		dst = AppendName(separate(dst), h.Name)
		dst = appendValue(dst, h.Value)
	}
	dst = append(dst, "},"...)
	if hasBinaryName {
		dst = appendBinaryNames(dst, headers)
	}
	return dst
}

func appendBinaryNames(dst []byte, headers []event.Header) []byte {
	dst = append(dst, `"`+HeadersBase64Names+`":{`...)
	for _, h := range headers {
		if !utf8.ValidString(h.Name) {
			dst = appendBase64(separate(dst), []byte(h.Name))
			dst = append(dst, ':')
			dst = appendBase64(dst, h.Value)
		}
	}
	return append(dst, "},"...)
}

// separate appends a comma, unless an object has only just begun.
func separate(dst []byte) []byte {
	if dst[len(dst)-1] == '{' {
		return dst
	}
	return append(dst, ',')
}

// AppendBody appends the member that holds a body.
func AppendBody(dst []byte, name string, body []byte) []byte {
	if scan.ValidUTF8(body) {
		return AppendString(AppendName(dst, name), body)
	}
	return appendBase64(AppendName(dst, name+Base64Suffix), body)
}
