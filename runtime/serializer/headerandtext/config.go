// Package headerandtext is the serializer that writes headers and bodies as text.
package headerandtext

import (
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer"
)

// Config describes a file of events in the form {name=value, name=value} body.
//
//flumec:component serializer header_and_text org.apache.flume.serialization.HeaderAndBodyTextEventSerializer$Builder
type Config struct {
	// Whether a newline follows each event.
	AppendNewline bool `key:"appendNewline" default:"true"`
}

type text struct{ newline bool }

// New returns a header_and_text serializer.
func New(c Config) serializer.Serializer { return &text{c.AppendNewline} }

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
	if dst = append(append(e.AppendHeaders(dst), ' '), e.Body...); t.newline {
		dst = append(dst, '\n')
	}
	return dst, nil
}
