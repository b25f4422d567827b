// Package jsonextractor is the interceptor that sets headers from a JSON body.
package jsonextractor

import "github.com/flumec/flumec/runtime/datetime"

// Config describes an interceptor that sets headers from the fields of a JSON
// body. Flume has no such type.
//
//flumec:component interceptor json_extractor
type Config struct {
	// One key for each header to set.
	Headers []Header `key:"headers.*"`
	// Whether an event that has a header keeps its value.
	PreserveExisting bool `key:"preserveExisting" default:"false" flags:"preserves"`
	// The grammar: RFC 8259, or all that Alibaba's fastjson 1.2 accepts.
	Syntax string `key:"syntax" default:"strict" oneof:"strict fastjson"`
}

// Header says where one header comes from.
type Header struct {
	// The header to set.
	Name string `flags:"name header"`
	// The path of its field, such as data.items[0].id.
	Path string `flags:"value early"`
	// The unit of a time since the epoch, which becomes whole milliseconds.
	Unit string `key:"unit.$" oneof:"seconds milliseconds microseconds nanoseconds"`
	// The form of a time, as a Joda-Time pattern. It becomes milliseconds since the epoch.
	Pattern datetime.Parser `key:"pattern.$"`
	// The header's value when the body does not give one.
	Default string `key:"default.$"`
}
