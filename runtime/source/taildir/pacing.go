package taildir

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
)

const (
	// leastRest lets notices merge, even where lines may not be gathered.
	leastRest = 5 * time.Millisecond
	// minRescan keeps a pause of 0 from spinning.
	minRescan = 10 * time.Millisecond
	// thoroughPause is the time between two looks at a file whose changes are reported.
	thoroughPause = time.Minute
	// floodBytes is growth during one rest that calls for shorter ones.
	floodBytes = 8 << 20
)

// keepScanning looks at the files that the system says have changed, and at all of them
// from time to time. After lines have come it rests, so a trickle waits in its files.
func (t *tailer) keepScanning(ctx context.Context) {
	c := &t.config
	clock := gather.Of(t.out).Clock()
	pace := gather.Pace{Clock: clock}
	pause := min(c.RescanIncrement, c.RescanMax)
	rescanAt := time.Now().Add(pause)
	lastThorough := time.Now()
	var restUntil time.Time
	for {
		resting := time.Now().Before(restUntil)
		until := rescanAt
		if resting {
			until = restUntil
		}
		news := t.watcher.wait(ctx, until, resting)
		if ctx.Err() != nil {
			return
		}

		t.mu.Lock()
		began := time.Now()
		t.catchStrays(news.renames)
		if news.all || !began.Before(rescanAt) {
			thorough := news.all || began.Sub(lastThorough) >= thoroughPause
			if thorough {
				lastThorough = began
			}
			changed := t.rescan(thorough)
			// Rescans need to be frequent only where they alone find the changes.
			if changed && len(news.paths) == 0 {
				pause = 0
			}
			pause = min(pause+c.RescanIncrement, c.RescanMax)
			rescanAt = time.Now().Add(clock.Until(max(pause, minRescan)))
		}
		growth := t.notice(news.paths)
		t.mu.Unlock()

		// However many files there are, most of the time is the reader's.
		now := time.Now()
		breather := max(leastRest, min(3*now.Sub(began), time.Second))
		if growth.files > 0 {
			restUntil = pace.Rest(now, growth.lastWrite(now, clock), growth.bytes >= floodBytes)
			restUntil = later(restUntil, now.Add(leastRest))
		}
		if news.namesChanged || breather > clock.Delay/4 {
			component.Sleep(ctx, breather)
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// growth is how some files have changed since the last look.
type growth struct {
	files    int
	bytes    int64
	modified int64 // the latest time of any, in Unix nanoseconds
}

func (t *tailer) growthOf(seen []*sighting) (g growth) {
	for _, s := range seen {
		g.files++
		g.modified = max(g.modified, s.modified)
		if f := t.files[s.id]; f != nil {
			g.bytes += max(s.size-f.size, 0)
		}
	}
	return g
}

// lastWrite returns when the last line came, or now if the files' times cannot be right.
func (g growth) lastWrite(now time.Time, clock gather.Clock) time.Time {
	age := now.Sub(time.Unix(0, g.modified))
	if age < 0 || age > clock.Delay {
		return now
	}
	return now.Add(-age)
}
