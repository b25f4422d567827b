package agent

import (
	"bytes"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/jsonwrite"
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

	dst = jsonwrite.AppendHeaders(append(dst, ','), e.Headers)
	dst = jsonwrite.AppendBody(dst, jsonwrite.Body, e.Body)
	return append(dst, "}\n"...)
}

func appendJSONString(dst, text []byte) []byte {
	return jsonwrite.AppendString(dst, bytes.ToValidUTF8(text, []byte("\ufffd")))
}
