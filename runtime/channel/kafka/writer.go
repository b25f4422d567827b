package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
)

const (
	// maxUnsent bounds the bytes of events that the brokers do not have yet.
	maxUnsent = 4 << 20
	// A stop waits this long for the brokers to take them.
	stopTimeout = 1500 * time.Millisecond
)

var errBehind = errors.New("the brokers have not yet taken earlier events")

// writer is the side of the channel that sources use. One goroutine sends all
// that has been put since its last round trip.
type writer struct {
	shipment    *shipment // belongs to that goroutine
	wakeSources func()
	report      func(error)

	hasWork chan struct{}
	// A stop ends stopping at once, and the goroutine then returns when all is sent.
	// After stopTimeout it calls abandon, and the goroutine returns whatever is left.
	stopping    context.Context
	requestStop context.CancelFunc
	abandon     context.CancelFunc
	done        chan struct{}

	mu sync.Mutex
	// unsent has the puts that are not in Kafka, oldest first. Only the goroutine removes
	// any, so it may read those that it has seen without the mutex.
	unsent       []channel.Lease
	claimedBytes int64  // reserved or unsent
	putEvents    uint64 // ever
	storedEvents uint64 // the first of those, which are in Kafka or set aside
	trouble      error  // of the last attempt
}

func (w *writer) startWriter(shipment *shipment, wakeSources func(), report func(error)) {
	w.shipment = shipment
	w.wakeSources = wakeSources
	w.report = report
	w.hasWork = make(chan struct{}, 1)
	w.done = make(chan struct{})
	w.stopping, w.requestStop = context.WithCancel(context.Background())
	ctx, abandon := context.WithCancel(context.Background())
	w.abandon = abandon
	go w.run(ctx)
}

func (w *writer) Reserve(put channel.Lease, _ int) (channel.Room, error) {
	room := channel.Room{Events: len(put.Events), Bytes: int64(put.Bytes)}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trouble != nil {
		return channel.Room{}, w.trouble
	}
	// A put that is over the limit by itself gets in when it is alone.
	if w.claimedBytes > 0 && w.claimedBytes+room.Bytes > maxUnsent {
		return channel.Room{}, errBehind
	}
	w.claimedBytes += room.Bytes
	return room, nil
}

func (w *writer) Cancel(room channel.Room) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claimedBytes -= room.Bytes
}

func (w *writer) Put(_ channel.Room, put channel.Lease) uint64 {
	put.Owner.Retain()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent = append(w.unsent, put)
	w.putEvents += uint64(len(put.Events))
	notify(w.hasWork)
	return w.putEvents
}

func (w *writer) Progress() (stored, safe uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.storedEvents, w.storedEvents
}

func (w *writer) countUnsent() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := 0
	for _, put := range w.unsent {
		events += len(put.Events)
	}
	return events
}

func (w *writer) run(ctx context.Context) {
	defer close(w.done)
	for {
		select {
		case <-w.hasWork:
		case <-w.stopping.Done():
			if w.countUnsent() == 0 {
				return
			}
		}
		w.mu.Lock()
		puts := w.unsent
		w.mu.Unlock()

		w.shipment.load(puts)
		delivered := w.deliver(ctx)
		if !delivered {
			w.replaceOldest(len(puts), w.shipment.undelivered(puts))
			return
		}
		w.markStored(len(puts))
		w.wakeSources()
	}
}

// deliver tries until each event of the shipment is in Kafka or set aside. It reports false if ctx ends first.
func (w *writer) deliver(ctx context.Context) bool {
	if len(w.shipment.events) == 0 {
		return true
	}
	for failures := 1; ctx.Err() == nil; failures++ {
		err := w.shipment.attempt(ctx)
		if err != nil && ctx.Err() != nil {
			return false
		}
		w.mu.Lock()
		w.trouble = err
		w.mu.Unlock()
		w.report(err)
		if err == nil {
			return true
		}
		// A stop has little time, so it cuts the pause short, and keeps later ones short.
		sleptFully := component.Sleep(w.stopping, component.RetryDelay(failures))
		if !sleptFully {
			component.Sleep(ctx, component.RetryDelay(1))
		}
	}
	return false
}

// markStored lets go of the oldest puts.
func (w *writer) markStored(puts int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, put := range w.unsent[:puts] {
		w.storedEvents += uint64(len(put.Events))
		w.claimedBytes -= int64(put.Bytes)
		put.Owner.Release()
	}
	w.unsent = slices.Delete(w.unsent, 0, puts)
}

// replaceOldest puts what is left of the oldest puts in their place.
func (w *writer) replaceOldest(puts int, left []channel.Lease) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent = append(left, w.unsent[puts:]...)
}

// stopWriter sends what is left, if the brokers take it soon.
func (w *writer) stopWriter() {
	w.requestStop()
	deadline := time.AfterFunc(stopTimeout, w.abandon)
	<-w.done
	deadline.Stop()
	w.shipment.producer.Close()
}

// Unstored implements channel.Volatile.
func (w *writer) Unstored() []channel.Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	puts := w.unsent
	w.unsent = nil
	return puts
}
