// Package regexextractor is the interceptor that sets headers from the body.
package regexextractor

import "github.com/flumec/flumec/runtime/regex"

// Config describes an interceptor that finds a pattern in the body, and sets a
// header from each group. An event with no match passes unchanged.
//
//flumec:component interceptor regex_extractor org.apache.flume.interceptor.RegexExtractorInterceptor$Builder
type Config struct {
	// The pattern, which may match anywhere in the body.
	Regex regex.Searcher `key:"regex" flags:"required"`
	// One name for each group, in order.
	Serializers []Group `key:"serializers" flags:"required"`
}

// Group says what becomes of one group.
type Group struct {
	// The header to set.
	Name string `key:"serializers.$.name" flags:"required header"`
	// How to convert the text: default leaves it as it is.
	Type Converter `key:"serializers.$.type" kind:"converter" prefix:"serializers.$." none:"default org.apache.flume.interceptor.RegexExtractorInterceptorPassThroughSerializer"`
}

// Converter turns the text of a group into a header's value.
type Converter interface {
	// Convert appends the value to dst.
	Convert(dst, text []byte) ([]byte, error)
}
