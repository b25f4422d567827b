package agent

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// appendJSONLine appends an event as one JSON object. A body or headers that are
// not UTF-8 come in base64, under other names, so that nothing is lost.
func appendJSONLine(dst []byte, of *component.Env, at time.Time, reason string, e *event.Event) []byte {
	dst = appendJSONString(fmt.Appendf(dst, `{"%s":`, of.Kind), []byte(of.Name))
	if !at.IsZero() {
		dst = at.UTC().AppendFormat(append(dst, `,"time":"`...), `2006-01-02T15:04:05.000Z"`)
	}
	if reason != "" {
		dst = appendJSONString(append(dst, `,"reason":`...), []byte(reason))
	}

	name, appendValue := `,"headers":{`, appendJSONString
	if slices.ContainsFunc(e.Headers, func(h event.Header) bool { return !utf8.Valid(h.Value) }) {
		name, appendValue = `,"headers_base64":{`, appendBase64
	}
	dst = append(dst, name...)
	for i, h := range e.Headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(append(appendJSONString(dst, []byte(h.Name)), ':'), h.Value)
	}

	if utf8.Valid(e.Body) {
		dst = appendJSONString(append(dst, `},"body":`...), e.Body)
	} else {
		dst = appendBase64(append(dst, `},"body_base64":`...), e.Body)
	}
	return append(dst, "}\n"...)
}

func appendBase64(dst, p []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), p), '"')
}

func appendJSONString(dst, text []byte) []byte {
	quoted, _ := json.Marshal(string(text)) // A string cannot fail.
	return append(dst, quoted...)
}
