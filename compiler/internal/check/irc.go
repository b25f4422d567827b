package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// irc checks the settings that become words of IRC commands.
func (c *checker) irc() {
	for _, sink := range stock.All[stock.IRCSink](c.agent) {
		words := []*plan.Setting{sink.Nick, sink.User, sink.Channel}
		for _, s := range append(words, sink.Name, sink.Password) {
			text, _ := plan.As[plan.String](s)
			switch {
			case strings.ContainsFunc(string(text), unicode.IsControl):
				c.log.Errorf(s.Span, "%s cannot hold a line break or another control character", s.Name)
			case slices.Contains(words, s) && strings.ContainsAny(string(text), " ,"):
				c.log.Errorf(s.Span, "%s must be one word, with no space or comma", s.Name)
			case s == sink.Channel && strings.HasPrefix(string(text), "#"):
				c.log.Warnf(diag.BadValue, s.Span, "Flume adds a # of its own, and so does flumec: this is the channel #%s", text).
					Fix("to join %s, leave out the first #", text)
			}
		}
	}
}
