// Package searchreplace is the interceptor that rewrites bodies.
package searchreplace

import (
	"fmt"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes an interceptor that replaces every match of a pattern in the
// body. A body with no match keeps its bytes.
//
//flumec:component interceptor search_replace org.apache.flume.interceptor.SearchAndReplaceInterceptor$Builder
type Config struct {
	// The pattern.
	SearchPattern regex.Searcher `key:"searchPattern" flags:"required"`
	// What replaces each match. $1 and ${name} stand for groups.
	ReplaceString regex.Replacement `key:"replaceString" of:"SearchPattern" flags:"shell"`
	// The charset of the bodies.
	Charset charset.Charset `key:"charset" default:"UTF-8"`
}

// Interceptor rewrites bodies.
type Interceptor struct {
	config       Config
	text, result []byte
}

// New returns a search_replace interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	text, encoding := e.Body, i.config.Charset
	if !encoding.IsUTF8() {
		i.text, _ = encoding.AppendDecode(i.text[:0], text, charset.Replace) // Only Fail fails.
		text = i.text
	}
	result, matched, err := regex.ReplaceAll(i.result[:0], i.config.SearchPattern, text, i.config.ReplaceString)
	switch i.result = result; {
	case err != nil:
		// The pattern may be there to mask a secret, so the event must not go on.
		return e.Reject(fmt.Errorf("search_replace: %w", err))
	case matched && encoding.IsUTF8():
		e.Body = e.Copy(result)
	case matched:
		i.text = encoding.AppendEncode(i.text[:0], result)
		e.Body = e.Copy(i.text)
	}
	return true
}
