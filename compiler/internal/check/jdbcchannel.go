package check

import (
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/channel/jdbc/derby"
)

// jdbcChannels says what takes the place of the database.
func (c *checker) jdbcChannels() {
	for _, channel := range stock.All[stock.JDBCChannel](c.agent) {
		c.log.Warnf(diag.StandIn, channel.Span, "%s is served by the file channel, and uses no database", channel).
			Fix("before the first start, let Flume empty its Derby database, and move that away")
		if url, ok := plan.As[plan.String](channel.URL); ok {
			if _, err := derby.Folder(string(url), channel.Storage.KeyProvider.Given); err != nil {
				c.log.Errorf(channel.URL.Span, "%v", err)
			}
		}
	}
}
