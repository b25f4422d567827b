package consumer

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// While fetches do not tell where a partition ends, its leader is asked this often.
const askEndsEvery = 3 * time.Second

// Lag returns how many offsets of this member's partitions are not yet safe.
func (c *Consumer) Lag() (lag int64) {
	c.advanceSafeOffsets()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.safe != unknownOffset {
			lag += max(p.end-p.safe, 0)
		}
	}
	return lag
}

// watchEnds runs beside the fetchers, so that the lag is seen to grow while they wait for a full receiver.
func (c *Consumer) watchEnds(ctx context.Context) {
	conns := map[string]*broker.Conn{}
	for component.Sleep(ctx, askEndsEvery) {
		for leader, names := range c.staleEndsByLeader() {
			if conns[leader] == nil {
				conns[leader] = c.cluster.Conn(leader)
			}
			ends, _ := c.listOffsets(ctx, conns[leader], names, logEnd) // The fetchers report trouble.
			c.noteEnds(ends)
		}
	}
	for _, conn := range conns {
		conn.Close()
	}
}

func (c *Consumer) staleEndsByLeader() map[string][]TopicPartition {
	c.mu.Lock()
	defer c.mu.Unlock()
	stale := map[string][]TopicPartition{}
	for name, p := range c.partitions {
		reachable := p.leader != "" && p.failure.err == nil
		if reachable && time.Since(p.endSeenAt) > askEndsEvery/2 {
			stale[p.leader] = append(stale[p.leader], name)
		}
	}
	return stale
}

func (c *Consumer) noteEnds(ends map[TopicPartition]int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for name, end := range ends {
		if p := c.partitions[name]; p != nil {
			p.noteEnd(end, now)
		}
	}
}
