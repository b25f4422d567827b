// Package text is the serializer that writes bodies alone.
package text

import (
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer"
)

// Config describes a file of bodies as they are, with no headers.
//
//flumec:component serializer text org.apache.flume.serialization.BodyTextEventSerializer$Builder
type Config struct {
	// Whether a newline follows each event.
	AppendNewline bool `key:"appendNewline" default:"true"`
}

type text struct{ newline bool }

// New returns a text serializer.
func New(c Config) serializer.Serializer { return &text{c.AppendNewline} }

// WritesLines reports whether s is a text serializer that ends each body with a line feed.
func WritesLines(s serializer.Serializer) bool {
	t, ok := s.(*text)
	return ok && t.newline
}

func (t *text) NewEncoder() serializer.Encoder { return t }

func (t *text) Flush(dst []byte) []byte { return dst }

// Terminator implements serializer.Terminated.
func (t *text) Terminator() string {
	if t.newline {
		return "\n"
	}
	return ""
}

func (t *text) Append(dst []byte, e *event.Event) ([]byte, error) {
	if dst = append(dst, e.Body...); t.newline {
		dst = append(dst, '\n')
	}
	return dst, nil
}
