// Package line makes an event of each line of text.
package line

import "github.com/flumec/flumec/runtime/charset"

// Config describes a deserializer that makes an event of each line. Only a line
// feed ends a line, so a carriage return stays in the body.
//
//flumec:component deserializer line org.apache.flume.serialization.LineDeserializer$Builder
type Config struct {
	// The longest event, in Java's characters. A longer line becomes several.
	// Flume's default is 2048.
	MaxLineLength int `key:"maxLineLength" default:"8388608" unit:"characters" min:"1" max:"2147483647"`
	// The encoding of the events.
	OutputCharset charset.Charset `key:"outputCharset" default:"UTF-8"`
}
