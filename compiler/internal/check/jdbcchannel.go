package check

import (
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/runtime/channel/jdbc/derby"
)

// jdbcChannels says what takes the place of the database.
func (c *checker) jdbcChannels() {
	for _, channel := range c.all("channel/jdbc") {
		c.log.Warnf(diag.StandIn, channel.Span, "%s is served by the file channel, and uses no database", channel).
			Fix("before the first start, let Flume empty its Derby database, and move that away")
		if url, ok := plan.As[plan.String](channel.Get("URL")); ok {
			if _, err := derby.Folder(string(url), channel.Get("Storage.KeyProvider").Given); err != nil {
				c.log.Errorf(channel.Get("URL").Span, "%v", err)
			}
		}
	}
}
