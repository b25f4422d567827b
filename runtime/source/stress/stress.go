package stress

import (
	"bytes"
	"context"
	"math"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

type stress struct {
	config Config
	body   []byte
	left   int64
	due    time.Time // of the next batch, under a rate
}

// New returns a stress source.
func New(c Config) source.Source {
	s := &stress{config: c, body: bytes.Repeat([]byte{0x7f}, c.Size), left: math.MaxInt64}
	for _, limit := range []int64{c.MaxTotalEvents, c.MaxSuccessfulEvents} {
		if limit >= 0 {
			s.left = min(s.left, limit)
		}
	}
	return source.Polled(s, c.Pacing)
}

func (s *stress) Poll(ctx context.Context, b *event.Batch) (source.Status, error) {
	n := min(int64(s.config.BatchSize), s.left)
	if n == 0 {
		return source.Finished, nil
	}
	if rate := s.config.MaxEventsPerSecond; rate > 0 {
		// Time spent waiting for the channel earns no more than a second's burst.
		if now := time.Now(); now.Sub(s.due) > time.Second {
			s.due = now
		} else if s.due.After(now) && !component.Sleep(ctx, s.due.Sub(now)) {
			return source.Finished, nil
		}
		s.due = s.due.Add(time.Duration(n) * time.Second / time.Duration(rate))
	}
	for range n {
		b.Add(nil, s.body)
	}
	s.left -= n
	return source.Ready, nil
}
