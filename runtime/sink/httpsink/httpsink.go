package httpsink

import (
	"context"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// promptRetries is how often an event is sent again at once, where the rules
	// want no pause, before the sink reports a failure all the same.
	promptRetries = 10
	// A pause after a commit grows by pauseStep each time, as in Flume.
	pauseStep = time.Second
	maxPause  = 5 * time.Second
)

type httpSink struct {
	config Config
	env    sink.Env
	poster *poster

	pause     time.Duration
	notBefore time.Time

	// The event that was last rolled back, and how often.
	seed     maphash.Seed
	suspect  uint64
	failures int

	successes, dropped *atomic.Int64
}

// New returns an http sink.
func New(c Config) sink.Sink { return &httpSink{config: c, seed: maphash.MakeSeed()} }

func (h *httpSink) Open(env sink.Env) (err error) {
	h.env, h.successes, h.dropped = env, env.Counter("StatusSuccessCount"), env.Counter("EventDroppedByRuleCount")
	h.poster, err = newPoster(h.config, env.Env)
	return err
}

func (h *httpSink) Probe(ctx context.Context) error { return h.poster.probe(ctx) }

func (h *httpSink) BatchSize() int { return 1 }

func (h *httpSink) Write(ctx context.Context, b *sink.Batch) error {
	body := b.Events[0].Body
	if len(body) == 0 {
		h.dropped.Add(1)
		h.env.Warn("an event with an empty body is not sent")
		b.Settle(0)
		return nil
	}
	if wait := time.Until(h.notBefore); wait > 0 && !component.Sleep(ctx, wait) {
		return ctx.Err()
	}
	for attempt := 0; ; attempt++ {
		r, err := h.poster.post(ctx, body)
		if err != nil {
			return err
		}
		c := &h.config
		if decide(c.IncrementMetrics, r.status, c.DefaultIncrementMetrics) {
			h.successes.Add(1)
		}
		rollback, backoff := h.choose(r)
		if !rollback {
			h.commit(b, r, backoff)
			return nil
		}
		err = fmt.Errorf("%s answered %d %q, so the event is to be sent again", h.poster.host, r.status, r.excerpt)
		if h.exhausted(body, r.status) {
			b.Reject(0, fmt.Errorf("%w, but maxRetries is %d", err, *c.MaxRetries))
			return nil
		}
		if backoff || attempt == promptRetries {
			return err
		}
	}
}

func isSuccess(status int) bool { return status/100 == 2 }

// choose returns whether to send the event again, and whether to pause.
func (h *httpSink) choose(r reply) (rollback, backoff bool) {
	// Proxies and balancers answer so during an outage. Flume retries these whatever
	// the rules say, and files rely on that.
	busy := r.status == http.StatusRequestTimeout || r.status == http.StatusTooManyRequests || r.status/100 == 5
	if busy && len(r.excerpt) == 0 {
		return true, true
	}
	c := &h.config
	failed := !isSuccess(r.status)
	return decide(c.Rollback, r.status, failed && c.DefaultRollback), decide(c.Backoff, r.status, failed && c.DefaultBackoff)
}

func (h *httpSink) commit(b *sink.Batch, r reply, backoff bool) {
	if isSuccess(r.status) {
		b.Settle(0)
	} else {
		b.Reject(0, fmt.Errorf("%s answered %d %q, and the rules say not to send the event again", h.poster.host, r.status, r.excerpt))
	}
	h.failures = 0
	if backoff {
		h.pause = min(h.pause+pauseStep, maxPause)
	} else {
		h.pause = 0
	}
	h.notBefore = time.Now().Add(h.pause)
}

// exhausted counts a rollback against an event, which it knows by its body.
func (h *httpSink) exhausted(body []byte, status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	}
	if sum := maphash.Bytes(h.seed, body); sum != h.suspect {
		h.suspect, h.failures = sum, 0
	}
	if h.failures++; h.config.MaxRetries == nil || h.failures <= *h.config.MaxRetries {
		return false
	}
	h.failures = 0
	return true
}

func decide(rules []Rule, status int, choice bool) bool {
	code := strconv.Itoa(status)
	for _, r := range rules {
		switch r.Status {
		case code:
			return r.Value
		case code[:1] + "XX":
			choice = r.Value
		}
	}
	return choice
}

func (h *httpSink) Flush(context.Context) error { return nil }

func (h *httpSink) Close(context.Context) error {
	h.poster.close()
	return nil
}
