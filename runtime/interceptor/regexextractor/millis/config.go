// Package millis is the regex_extractor serializer that reads a time.
package millis

import (
	"strconv"

	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/interceptor/regexextractor"
)

// Config describes a serializer that turns a time into milliseconds since the
// epoch. Text that is no such time sets no header, and is counted and logged.
//
//flumec:component converter org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer millis
type Config struct {
	// The form of the time, as a Joda-Time pattern.
	Pattern datetime.Parser `key:"pattern" flags:"required"`
}

type converter struct{ parse datetime.Parser }

// New returns a millis serializer.
func New(c Config) regexextractor.Converter { return converter{c.Pattern} }

func (c converter) Convert(dst, text []byte) ([]byte, error) {
	millis, err := c.parse(text)
	if err != nil {
		return nil, err
	}
	return strconv.AppendInt(dst, millis, 10), nil
}
