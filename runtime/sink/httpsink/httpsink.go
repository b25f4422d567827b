package httpsink

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/post"
	"github.com/flumec/flumec/runtime/serializer/text"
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
	poster *post.Poster
	sender *post.Sender // nil if each body is a request, as in Flume

	pause     time.Duration
	notBefore time.Time

	// The event that was last rolled back, and how often. Of batches only the count is kept.
	seed     maphash.Seed
	suspect  uint64
	failures int

	successes *atomic.Int64
}

// New returns an http sink.
func New(c Config) sink.Sink { return &httpSink{config: c, seed: maphash.MakeSeed()} }

func (h *httpSink) Open(env sink.Env) (err error) {
	h.env = env
	h.successes = env.Counter("StatusSuccessCount")
	env.Counter(sink.DroppedCounter)
	c := &h.config
	headers := []post.Header{{Name: "Content-Type", Value: c.ContentType}, {Name: "Accept", Value: c.Accept}}
	for _, header := range c.Headers {
		headers = append(headers, post.Header(header))
	}
	h.poster, err = post.NewPoster(post.Settings{
		Endpoint: c.Endpoint, TLS: c.TLS, ConnectTimeout: c.ConnectTimeout, RequestTimeout: c.RequestTimeout,
		Headers: headers, Compression: c.Compression,
	}, env.Env)
	if err != nil {
		return err
	}
	if h.BatchSize() > 1 || c.Serializer != nil {
		protocol := batching{h, c.Serializer}
		if c.Serializer == nil {
			protocol.serializer = text.New(text.Config{AppendNewline: true})
		}
		h.sender = post.NewSender(h.poster, protocol, c.BatchBytes, env)
	}
	return nil
}

func (h *httpSink) Probe(ctx context.Context) error { return h.poster.Probe(ctx) }

func (h *httpSink) BatchSize() int { return max(h.config.BatchSize, 1) }

func (h *httpSink) Write(ctx context.Context, b *sink.Batch) error {
	if wait := time.Until(h.notBefore); wait > 0 && !component.Sleep(ctx, wait) {
		return ctx.Err()
	}
	if h.sender != nil {
		return h.writeBatch(ctx, b)
	}
	return h.writeOne(ctx, b)
}

// writeOne posts the body of a batch's only event.
func (h *httpSink) writeOne(ctx context.Context, b *sink.Batch) error {
	body := b.Events[0].Body
	if len(body) == 0 {
		h.env.Warn("an event with an empty body is not sent")
		b.Drop(0, errors.New("the body is empty"))
		return nil
	}
	for attempt := 0; ; attempt++ {
		r, err := h.poster.Post(ctx, body)
		if err != nil {
			return err
		}
		c := &h.config
		if decide(c.IncrementMetrics, r.Status, c.DefaultIncrementMetrics) {
			h.successes.Add(1)
		}
		rollback, backoff := h.choose(r)
		if !rollback {
			h.commit(b, r, backoff)
			return nil
		}
		err = fmt.Errorf("%s answered %d %q, so the event is to be sent again", h.poster.Host(), r.Status, r.Excerpt())
		if h.exhausted(body, r.Status) {
			b.Reject(0, fmt.Errorf("%w, but maxRetries is %d", err, *c.MaxRetries))
			return nil
		}
		if backoff || attempt == promptRetries {
			return err
		}
	}
}

// choose returns whether to send the event again, and whether to pause.
func (h *httpSink) choose(r post.Reply) (rollback, backoff bool) {
	// Proxies and balancers answer so during an outage. Flume retries these whatever
	// the rules say, and files rely on that.
	busy := r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests || r.Status/100 == 5
	if busy && len(r.Excerpt()) == 0 {
		return true, true
	}
	c := &h.config
	failed := !r.IsSuccess()
	return decide(c.Rollback, r.Status, failed && c.DefaultRollback), decide(c.Backoff, r.Status, failed && c.DefaultBackoff)
}

func (h *httpSink) commit(b *sink.Batch, r post.Reply, backoff bool) {
	if r.IsSuccess() {
		b.Settle(0)
	} else {
		b.Reject(0, fmt.Errorf("%s answered %d %q, and the rules say not to send the event again", h.poster.Host(), r.Status, r.Excerpt()))
	}
	h.failures = 0
	h.planPause(backoff)
}

// planPause sets the pause that follows a commit.
func (h *httpSink) planPause(backoff bool) {
	if backoff {
		h.pause = min(h.pause+pauseStep, maxPause)
	} else {
		h.pause = 0
	}
	h.notBefore = time.Now().Add(h.pause)
}

// isPassing reports whether a status says that the server is busy or away.
func isPassing(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// exhausted counts a rollback against an event, which it knows by its body.
func (h *httpSink) exhausted(body []byte, status int) bool {
	if isPassing(status) {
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

func (h *httpSink) Flush(ctx context.Context) error {
	if h.sender == nil {
		return nil
	}
	return h.sender.Flush(ctx)
}

func (h *httpSink) Close(context.Context) error {
	h.poster.Close()
	return nil
}
