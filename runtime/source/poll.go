package source

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// Status is what one poll found.
type Status uint8

// The results of a poll.
const (
	Ready    Status = iota // Poll again at once.
	Backoff                // Nothing more for now.
	Finished               // Nothing more, ever.
)

// Pacing holds the keys that every polled source has.
type Pacing struct {
	// How much longer to sleep after each poll in a row that found nothing.
	Increment time.Duration `key:"backoffSleepIncrement" default:"1000" unit:"ms" min:"0"`
	// The longest sleep between polls.
	Max time.Duration `key:"maxBackoffSleep" default:"5000" unit:"ms" min:"0"`
}

// Poller is a source that must be asked for events. If it has a method
// Open(*component.Env) error, or is an io.Closer, those are called too.
type Poller interface {
	// Poll adds what events it has to b. They are put even if it fails.
	Poll(ctx context.Context, b *event.Batch) (Status, error)
}

// Polled returns a source that calls p, and sleeps as Flume does after Backoff.
func Polled(p Poller, pacing Pacing) Source {
	return &polled{poller: p, pacing: pacing}
}

type polled struct {
	poller Poller
	pacing Pacing
	out    Output
}

func (p *polled) Open(env *component.Env, out Output) error {
	p.out = out
	if opener, ok := p.poller.(interface{ Open(*component.Env) error }); ok {
		return opener.Open(env)
	}
	return nil
}

func (p *polled) Run(ctx context.Context) error {
	var sleep time.Duration
	patient := context.WithoutCancel(ctx)
	for ctx.Err() == nil {
		switch status, err := p.poll(ctx, patient); {
		case err != nil || status == Finished:
			return err
		case status == Backoff:
			sleep = min(sleep+p.pacing.Increment, p.pacing.Max)
			component.Sleep(ctx, sleep)
		default:
			sleep = 0
		}
	}
	return nil
}

// poll puts what the poller added, even if it panics.
func (p *polled) poll(ctx, patient context.Context) (status Status, err error) {
	b := p.out.NewBatch()
	defer func() {
		_, putErr := p.out.Put(patient, b)
		err = errors.Join(err, putErr)
	}()
	return p.poller.Poll(ctx, b)
}

func (p *polled) Close() error {
	if closer, ok := p.poller.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
