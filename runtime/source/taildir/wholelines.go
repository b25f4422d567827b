package taildir

import (
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
)

// wholeLines is the quick start of cutter.lines. It adds up to limit lines, and stops
// before one that is unfinished or reaches the maximum. It returns the offset after
// each, and the offset at which it stopped.
//
// Line feeds and room for events both come by the hundred, so the inner loop makes no call.
func (c *cutter) wholeLines(b *event.Batch, headers []event.Header, data []byte, limit int) (ends []int, at int) {
	ends = c.ends[:0]
	var feeds scan.LineFeeds
	feeds.Reset(data)
	for len(ends) < limit {
		base, offsets := feeds.Ahead(data[at:])
		if len(offsets) == 0 {
			break
		}
		offsets = offsets[:min(len(offsets), limit-len(ends))]
		first := len(b.Events)
		b.Events = slices.Grow(b.Events, len(offsets))[:first+len(offsets)]
		events := b.Events[first:]
		for n, offset := range offsets {
			feed := base + int(offset)
			if feed-at >= c.max {
				b.Events = b.Events[:first+n]
				return ends, at
			}
			end := feed
			if end > at && data[end-1] == '\r' {
				end--
			}
			events[n].Headers, events[n].Body = headers, data[at:end:end]
			at = feed + 1
			ends = append(ends, at)
		}
	}
	return ends, at
}
