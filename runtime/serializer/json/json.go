package json

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
	"github.com/flumec/flumec/runtime/internal/wire/jsonwrite"
	"github.com/flumec/flumec/runtime/serializer"
)

// format is the settings, with no two members of one name. A reader would keep only one of those.
type format struct {
	embedBody, flat bool
	bodyName        string
	names           []Name
	taken           []string // the names that no header may have as its own
}

// New returns a json serializer.
func New(c Config) serializer.Serializer {
	f := &format{embedBody: c.EmbedBody, flat: c.Flat}
	f.taken = []string{jsonwrite.Headers, jsonwrite.HeadersBase64, jsonwrite.HeadersBase64Names}
	f.bodyName = f.claim(cmp.Or(c.BodyName, jsonwrite.Body))
	f.claim(f.bodyName + jsonwrite.Base64Suffix)
	for _, n := range c.Names {
		f.names = append(f.names, Name{Header: n.Header, Member: f.claim(n.Member)})
	}
	return f
}

// claim takes a name, with underscores before it if it is already taken.
func (f *format) claim(name string) string {
	name = strings.ToValidUTF8(name, "_")
	for slices.Contains(f.taken, name) {
		name = "_" + name
	}
	f.taken = append(f.taken, name)
	return name
}

// memberFor returns a header's name in the flat form, if it can be a member there.
func (f *format) memberFor(h *event.Header) (name string, ok bool) {
	if !utf8.Valid(h.Value) {
		return "", false
	}
	for _, n := range f.names {
		if n.Header == h.Name {
			return n.Member, true
		}
	}
	return h.Name, utf8.ValidString(h.Name) && !slices.Contains(f.taken, h.Name)
}

func (f *format) NewEncoder() serializer.Encoder { return f }

func (f *format) Flush(dst []byte) []byte { return dst }

// Terminator implements serializer.Terminated.
func (f *format) Terminator() string { return "\n" }

func (f *format) Append(dst []byte, e *event.Event) ([]byte, error) {
	dst = append(dst, '{')
	if f.flat {
		dst = f.appendFlatHeaders(dst, e.Headers)
	} else {
		dst = jsonwrite.AppendHeaders(dst, e.Headers)
	}
	if f.embedBody && isObjectOrArray(e.Body) {
		dst = appendOnOneLine(jsonwrite.AppendName(dst, f.bodyName), e.Body)
	} else {
		dst = jsonwrite.AppendBody(dst, f.bodyName, e.Body)
	}
	return append(dst, "}\n"...), nil
}

func (f *format) appendFlatHeaders(dst []byte, headers []event.Header) []byte {
	var nested []event.Header
	for i := range headers {
		name, ok := f.memberFor(&headers[i])
		if !ok {
			nested = append(nested, headers[i])
			continue
		}
		dst = jsonwrite.AppendName(dst, name)
		dst = jsonwrite.AppendString(dst, headers[i].Value)
		dst = append(dst, ',')
	}
	if nested != nil {
		dst = jsonwrite.AppendHeaders(dst, nested)
	}
	return dst
}

// isObjectOrArray leaves other JSON alone, or the bodies "a" and a could not be told apart.
func isObjectOrArray(body []byte) bool {
	start := jsonscan.Space(body, 0)
	if first := jsonscan.At(body, start); first != '{' && first != '[' {
		return false
	}
	const depth = 1 // It will be inside the event's object.
	return jsonscan.Finish(body, jsonscan.Value(body, start, depth)) == nil && scan.ValidUTF8(body)
}

// appendOnOneLine appends valid JSON. That has line breaks only between its tokens, where
// a space means the same.
func appendOnOneLine(dst, value []byte) []byte {
	dst = append(dst, value...)
	added := dst[len(dst)-len(value):]
	for _, lineBreak := range []byte{'\n', '\r'} {
		for i := scan.To(added, 0, lineBreak); i < len(added); i = scan.To(added, i, lineBreak) {
			added[i] = ' '
		}
	}
	return dst
}
