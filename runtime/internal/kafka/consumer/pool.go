package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// fetcherPool is the goroutines that read the assigned partitions: a fetcher for each
// leader, and one that watches the partitions' ends.
type fetcherPool struct {
	consumer *Consumer
	batcher  *batcher
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	// hasFetcher has the address of each broker that has one. The consumer's mutex guards it.
	hasFetcher map[string]bool
}

// startFetchers returns a pool, which fetches nothing until route has named the leaders.
func (c *Consumer) startFetchers(ctx context.Context) *fetcherPool {
	ctx, cancel := context.WithCancel(ctx)
	pool := &fetcherPool{
		consumer:   c,
		batcher:    newBatcher(ctx, c),
		ctx:        ctx,
		cancel:     cancel,
		hasFetcher: map[string]bool{},
	}
	pool.running.Go(func() { c.watchEnds(ctx) })
	return pool
}

// route gives each partition to the fetcher of its leader, by metadata that was asked for at some time.
func (pool *fetcherPool) route(metadata topicMetadata, askedAt time.Time) {
	c := pool.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, p := range c.partitions {
		leader, epoch := metadata.leaderOf(name)
		p.setLeader(leader, epoch)
		p.metadataAt = askedAt
		p.watchedAt = time.Now()
		if leader == "" {
			p.noteFailure(broker.LeaderNotAvailable)
			continue
		}
		if !pool.hasFetcher[leader] {
			pool.hasFetcher[leader] = true
			f := newFetcher(pool, leader)
			pool.running.Go(func() { f.run(pool.ctx) })
		}
	}
}

// stop ends the reading. What the receiver has not taken will be fetched again.
func (pool *fetcherPool) stop() {
	pool.cancel()
	pool.running.Wait()
	pool.batcher.close()

	c := pool.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		p.fetched = p.handed
	}
}
