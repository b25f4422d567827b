package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
)

const (
	// maxUnsent bounds the bytes of events that the brokers do not have yet.
	maxUnsent = 4 << 20
	// A stop waits this long for the brokers to take them.
	stopTime = 1500 * time.Millisecond
)

var errBehind = errors.New("the brokers have not yet taken earlier events")

// writer is the side of the channel that sources use. One goroutine sends all
// that has been put since its last round trip.
type writer struct {
	env      channel.Env
	producer *producer.Producer
	topic    []byte
	setAside component.SetAside
	report   func(error)

	work     chan struct{}
	stopping context.Context
	askStop  context.CancelFunc
	abandon  context.CancelFunc
	done     chan struct{}

	mu          sync.Mutex
	puts        []channel.Lease // that are not in Kafka, oldest first
	bytes       int64           // reserved or unsent
	end, stored uint64
	trouble     error
}

func (w *writer) startWriter(env channel.Env, p *producer.Producer, topic string, setAside component.SetAside, report func(error)) {
	w.env, w.producer, w.topic, w.setAside, w.report = env, p, []byte(topic), setAside, report
	w.work, w.done = make(chan struct{}, 1), make(chan struct{})
	w.stopping, w.askStop = context.WithCancel(context.Background())
	var ctx context.Context
	ctx, w.abandon = context.WithCancel(context.Background())
	go w.run(ctx)
}

func (w *writer) Reserve(put channel.Lease, _ int) (channel.Room, error) {
	room := channel.Room{Events: len(put.Events), Bytes: int64(put.Bytes)}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trouble != nil {
		return channel.Room{}, w.trouble
	} else if w.bytes > 0 && w.bytes+room.Bytes > maxUnsent {
		return channel.Room{}, errBehind
	}
	w.bytes += room.Bytes
	return room, nil
}

func (w *writer) Cancel(room channel.Room) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.bytes -= room.Bytes
}

func (w *writer) Put(_ channel.Room, put channel.Lease) uint64 {
	put.Owner.Retain()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.puts = append(w.puts, put)
	w.end += uint64(len(put.Events))
	select {
	case w.work <- struct{}{}:
	default:
	}
	return w.end
}

func (w *writer) Progress() (stored, safe uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stored, w.stored
}

func (w *writer) unsent() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := 0
	for _, put := range w.puts {
		events += len(put.Events)
	}
	return events
}

func (w *writer) run(ctx context.Context) {
	defer close(w.done)
	s := shipment{writer: w}
	for {
		select {
		case <-w.work:
		case <-w.stopping.Done():
			if w.unsent() == 0 {
				return
			}
		}
		w.mu.Lock()
		puts := w.puts // Later ones are only appended.
		w.mu.Unlock()
		s.load(puts)
		if len(s.events) > 0 && !w.deliver(ctx, &s) {
			rest := s.rest(puts)
			w.mu.Lock()
			w.puts = append(rest, w.puts[len(puts):]...)
			w.mu.Unlock()
			return
		}
		w.mu.Lock()
		w.stored += uint64(len(s.events))
		for _, p := range puts {
			w.bytes -= int64(p.Bytes)
			p.Owner.Release()
		}
		w.puts = slices.Delete(w.puts, 0, len(puts))
		w.mu.Unlock()
		w.env.Wake()
	}
}

// deliver tries until each event of the shipment is in Kafka or set aside, or until ctx ends.
func (w *writer) deliver(ctx context.Context, s *shipment) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := s.attempt(ctx)
		if err != nil && ctx.Err() != nil {
			break
		}
		w.mu.Lock()
		w.trouble = err
		w.mu.Unlock()
		if w.report(err); err == nil {
			return true
		}
		if !component.Sleep(w.stopping, component.RetryDelay(failures)) {
			component.Sleep(ctx, component.RetryDelay(1))
		}
	}
	return false
}

// stopWriter sends what is left, if the brokers take it soon.
func (w *writer) stopWriter() {
	w.askStop()
	defer time.AfterFunc(stopTime, w.abandon).Stop()
	<-w.done
	w.producer.Close()
}

// Unstored implements channel.Volatile.
func (w *writer) Unstored() []channel.Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	puts := w.puts
	w.puts = nil
	return puts
}
