package seq

import (
	"context"
	"strconv"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

type counter struct {
	config Config
	next   int64
}

// New returns a seq source.
func New(c Config) source.Source { return source.Polled(&counter{config: c}, c.Pacing) }

func (c *counter) Poll(_ context.Context, b *event.Batch) (source.Status, error) {
	var digits [20]byte
	for range c.config.BatchSize {
		if total := c.config.TotalEvents; total != nil && c.next >= *total {
			return source.Finished, nil
		}
		b.Add(nil, b.Copy(strconv.AppendInt(digits[:0], c.next, 10)))
		c.next++
	}
	return source.Ready, nil
}
