// Package template is the interceptor that builds text from headers and the time.
package template

import "github.com/flumec/flumec/runtime/escape"

// Config describes an interceptor that sets headers, and replaces the body or puts
// text around it, from templates with the escapes of hdfs.path. Flume has no such type.
//
//flumec:component interceptor template
//flumec:varies
//flumec:varies body
type Config struct {
	// One key for each header to set. Each sees the headers as they were before any is set.
	Headers []Header `key:"headers.*"`
	// What replaces the body. Here %{body} is the body as it was.
	Body escape.Template `key:"body" clock:"UseLocalTimeStamp"`
	// With json, the headers and the old body are escaped for a JSON string where they go into
	// the new body. An event is set aside if one of those is not UTF-8.
	Escape string `key:"escape" default:"none" oneof:"none json"`
	// What goes before the body.
	Prefix escape.Template `key:"bodyPrefix" clock:"UseLocalTimeStamp"`
	// What goes after the body.
	Suffix escape.Template `key:"bodySuffix" clock:"UseLocalTimeStamp"`
	// Whether the time is the clock's, or else that of the header timestamp.
	UseLocalTimeStamp bool `key:"useLocalTimeStamp" default:"false"`
}

// Header is one header to set.
type Header struct {
	// Its name.
	Name string `flags:"name header"`
	// Its value, such as %{table}-%Y%m%d.
	Value escape.Template `flags:"value" clock:"UseLocalTimeStamp"`
}
