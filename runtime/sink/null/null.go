package null

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/sink"
)

type null struct {
	config        Config
	env           sink.Env
	total, logged int64
	loggedAt      time.Time
}

// New returns a null sink.
func New(c Config) sink.Sink { return &null{config: c} }

func (n *null) Open(env sink.Env) error {
	n.env = env
	return nil
}

func (n *null) BatchSize() int              { return n.config.BatchSize }
func (n *null) Close(context.Context) error { return nil }

func (n *null) Write(_ context.Context, b *sink.Batch) error {
	n.total += int64(len(b.Events))
	return nil
}

func (n *null) Flush(context.Context) error {
	if every := int64(n.config.LogEveryNEvents); n.total/every > n.logged/every && time.Since(n.loggedAt) >= time.Second {
		n.logged, n.loggedAt = n.total, time.Now()
		n.env.Log.Info("discarded", "events", n.total)
	}
	return nil
}
