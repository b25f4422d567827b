// Package pace keeps a source with a backlog on disk from running far ahead of a
// sink that keeps up. Filling the channel would only take memory, and push the
// bytes out of the processor's cache before they are written.
package pace

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/source"
)

const (
	unit  = 128 << 10 // bytes
	ahead = 16        // units that may be put and not yet delivered
	// patience is the longest wait for each unit. So a slow or stalled sink
	// still lets its channel fill, and does not starve the source's others.
	patience = 2 * time.Millisecond
)

// Pacer is ready as its zero value. Its user is the reader of Output.Progress.
type Pacer struct {
	marks [ahead]source.Mark // of the last units put
	next  int
	timer *time.Timer
}

// After follows a put of so many bytes, and waits a little if too much before it
// is not yet delivered. A put of less than a unit is no backlog, and never waits.
func (p *Pacer) After(ctx context.Context, out source.Tracker, mark source.Mark, bytes int) {
	units := bytes / unit
	var due source.Mark
	for range units {
		due, p.marks[p.next], p.next = p.marks[p.next], mark, (p.next+1)%ahead
	}
	if due == 0 || out.Delivered() >= due {
		return
	}
	if p.timer == nil {
		p.timer = time.NewTimer(0)
	}
	p.timer.Reset(time.Duration(units) * patience)
	defer p.timer.Stop()
	for out.Delivered() < due {
		select {
		case <-out.Progress():
		case <-p.timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
