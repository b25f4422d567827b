package check

import (
	"strings"
	"unicode"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
)

// irc checks the settings that become words of IRC commands.
func (c *checker) irc() {
	for _, sink := range c.all("sink/irc") {
		for _, field := range []string{"Nick", "User", "Channel", "Name", "Password"} {
			s := sink.Get(field)
			switch text, _ := plan.As[plan.String](s); {
			case strings.ContainsFunc(string(text), unicode.IsControl):
				c.log.Errorf(s.Span, "%s cannot hold a line break or another control character", s.Name)
			case field != "Name" && field != "Password" && strings.ContainsAny(string(text), " ,"):
				c.log.Errorf(s.Span, "%s must be one word, with no space or comma", s.Name)
			case field == "Channel" && strings.HasPrefix(string(text), "#"):
				c.log.Warnf(diag.BadValue, s.Span, "Flume adds a # of its own, and so does flumec: this is the channel #%s", text).
					Fix("to join %s, leave out the first #", text)
			}
		}
	}
}
