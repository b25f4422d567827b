package httpsink

import (
	"context"
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/post"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
)

// batching is the post.Protocol of a sink that has a batchSize or a serializer.
type batching struct {
	*httpSink
	serializer serializer.Serializer
}

// Encode makes each request a whole file of its format.
func (b batching) Encode(dst []byte, events []event.Event) (request []byte, n int, err error) {
	encoder := b.serializer.NewEncoder()
	for n < len(events) {
		dst, err = encoder.Append(dst, &events[n])
		if err != nil {
			break
		}
		n++
	}
	if errors.Is(err, serializer.ErrUnavailable) {
		err = fmt.Errorf("%w: %w", post.ErrUnavailable, err)
	}
	return encoder.Flush(dst), n, err
}

func (b batching) Judge(r post.Reply, events []event.Event) (post.Verdict, error) {
	c := &b.config
	if decide(c.IncrementMetrics, r.Status, c.DefaultIncrementMetrics) {
		b.successes.Add(int64(len(events)))
	}
	rollback, backoff := b.choose(r)
	if r.IsSuccess() && !rollback {
		b.planPause(backoff)
		return post.Accepted, nil
	}

	reason := fmt.Errorf("%s answered %d %q", b.poster.Host(), r.Status, r.Excerpt())
	verdict := r.Verdict()
	if verdict == post.TooLarge && len(events) > 1 {
		return verdict, reason // A rule is about an event, and none of these need be too large.
	}
	if !rollback {
		return post.Unwanted, fmt.Errorf("%w, and the rules say not to send the event again", reason)
	}
	ruleSaysAgain := decide(c.Rollback, r.Status, false)
	if verdict != post.Outage && !ruleSaysAgain {
		return verdict, reason
	}
	// Some servers answer a bad event with 500. With maxRetries the sink looks for one.
	mayBeTheEvent := ruleSaysAgain || r.Status/100 == 5
	if c.MaxRetries == nil || !mayBeTheEvent || isPassing(r.Status) {
		return post.Outage, reason
	}
	b.failures++
	if b.failures <= *c.MaxRetries {
		return post.Outage, reason
	}
	return post.Refused, fmt.Errorf("%w, and maxRetries is %d", reason, *c.MaxRetries)
}

// writeBatch posts a batch. The count towards maxRetries begins again once nothing of it is left.
func (h *httpSink) writeBatch(ctx context.Context, b *sink.Batch) error {
	err := h.sender.Write(ctx, b)
	if err == nil && !holdsAny(b) {
		h.failures = 0
	}
	return err
}

func holdsAny(b *sink.Batch) bool {
	for i := 0; !b.Uniform() && i < len(b.Events); i++ {
		if fate, _ := b.Fate(i); fate == sink.Held {
			return true
		}
	}
	return false
}
