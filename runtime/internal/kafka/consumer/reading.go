package consumer

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// While fetches do not tell where a partition ends, its leader is asked this
// often, so that lag is seen to grow while the receiver is full.
const endAge = 3 * time.Second

// reading is the goroutines that read the partitions in one generation: a
// fetcher for each leader, and one that watches the partitions' ends.
type reading struct {
	*Consumer
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	fetchers map[string]bool // by address; guarded by the consumer's mutex
	delivery *delivery
}

func (c *Consumer) startReading(ctx context.Context) *reading {
	r := &reading{Consumer: c, fetchers: map[string]bool{}}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.delivery = newDelivery(r.ctx, c)
	r.running.Go(r.watchEnds)
	return r
}

// stop ends the reading. What the receiver has not taken will be fetched again.
func (r *reading) stop() {
	r.cancel()
	r.running.Wait()
	r.delivery.close()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.partitions {
		p.fetched = p.handed
	}
}

// route gives each partition to the fetcher of its leader, by a survey that began at some time.
func (r *reading) route(view map[string]broker.Topic, surveyedAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.partitions {
		leader := ""
		epoch := int32(broker.NoEpoch)
		if topic := view[p.Topic]; p.Index >= 0 && int(p.Index) < len(topic.Leaders) {
			leader = topic.Leaders[p.Index]
			epoch = topic.Epochs[p.Index]
		}
		if leader != p.leader || epoch != p.leaderEpoch {
			p.leader = leader
			p.leaderEpoch = epoch
			p.confirmed = false
			p.retryAt = time.Time{}
		}
		p.surveyedAt = surveyedAt
		p.watchedAt = time.Now()
		if leader == "" {
			p.fail(broker.LeaderNotAvailable)
		} else if !r.fetchers[leader] {
			r.fetchers[leader] = true
			f := &fetcher{reading: r, conn: r.cluster.Conn(leader)}
			f.pacer = pacer{settings: &r.settings.Client, pace: gather.Pace{Clock: r.settings.Clock}}
			r.running.Go(f.run)
		}
	}
}

func (p *partition) fail(err error) {
	p.err = err
	p.failures++
	p.confirmed = false
	p.failedAt = time.Now()
	p.retryAt = p.failedAt.Add(component.RetryDelay(p.failures))
}

func (r *reading) watchEnds() {
	conns := map[string]*broker.Conn{}
	for component.Sleep(r.ctx, endAge) {
		stale := map[string][]Partition{}
		r.mu.Lock()
		for name, p := range r.partitions {
			if p.leader != "" && p.err == nil && time.Since(p.endSeen) > endAge/2 {
				stale[p.leader] = append(stale[p.leader], name)
			}
		}
		r.mu.Unlock()
		for leader, names := range stale {
			if conns[leader] == nil {
				conns[leader] = r.cluster.Conn(leader)
			}
			ends, _ := r.bound(r.ctx, conns[leader], names, latest) // The fetchers report trouble.
			r.mu.Lock()
			for name, end := range ends {
				if slices.Contains(names, name) {
					r.partitions[name].sawEnd(end, time.Now())
				}
			}
			r.mu.Unlock()
		}
	}
	for _, conn := range conns {
		conn.Close()
	}
}
