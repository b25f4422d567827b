// Package newline finds the ends of lines in a piece of text of any charset.
package newline

import (
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/internal/scan"
)

// A Finder is scan.LineFeeds for a text whose newline may have several bytes.
type Finder struct {
	charset charset.Charset
	width   int // of a newline
	feeds   scan.LineFeeds
}

// Reset starts on a text, which begins at a character boundary.
func (f *Finder) Reset(text []byte, c charset.Charset) {
	f.charset = c
	_, f.width = c.IndexNewline(nil)
	f.feeds.Reset(text)
}

// Index returns what Charset.IndexNewline(rest[:limit]) does. Rest must be an end
// of the text, and no longer than in the call before.
func (f *Finder) Index(rest []byte, limit int) (offset, width int) {
	if f.width > 1 {
		return f.charset.IndexNewline(rest[:limit])
	}
	offset = f.feeds.Index(rest)
	if offset >= limit {
		return -1, 1
	}
	return offset, 1
}
