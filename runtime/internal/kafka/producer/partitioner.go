package producer

// Events with no key stick to one partition for batch.size bytes, and then move to the
// next. They go round partitions that have no leader, or have failed of late.

import (
	"slices"
	"time"
)

const (
	// avoidFor is how long they keep away from a partition that has failed.
	avoidFor = 30 * time.Second
	// maxOffline is how long they wait for a partition that may have them already.
	maxOffline = 10 * time.Second
)

// stickyPartition returns the partition for a record of some size. A turn lasts for turnBytes.
func (t *Topic) stickyPartition(size, turnBytes int) *partition {
	if t.stickyRoom <= 0 {
		t.moveSticky()
		t.stickyRoom = turnBytes
	}
	t.stickyRoom -= size
	return t.partitions[t.sticky]
}

// moveSticky gives the turn to the next partition that has a leader, and if it can to one that
// is not being avoided.
func (t *Topic) moveSticky() {
	previous := t.sticky
	for i := range t.partitions {
		index := (previous + 1 + i) % len(t.partitions)
		candidate := t.partitions[index]
		if candidate.leader == "" {
			continue
		}
		if !candidate.isAvoided() {
			t.sticky = index
			return
		}
		// The one that failed longest ago is the best of a bad choice.
		best := t.partitions[t.sticky]
		if best.leader == "" || candidate.avoidUntil.Before(best.avoidUntil) {
			t.sticky = index
		}
	}
}

func (part *partition) isAvoided() bool {
	return !part.avoidUntil.IsZero() && time.Now().Before(part.avoidUntil)
}

func (part *partition) noteOffline(offline bool) {
	if !offline {
		part.offlineSince = time.Time{}
	} else if part.offlineSince.IsZero() {
		part.offlineSince = time.Now()
	}
}

// shouldGoRound reports whether a partition has been offline for so long that its events,
// which another could take, had better be repeated than hold up all the rest.
func (p *Producer) shouldGoRound(part *partition) bool {
	limit := min(maxOffline, p.settings.Connection.RequestTimeout)
	if part.offlineSince.IsZero() || time.Since(part.offlineSince) < limit {
		return false
	}
	pinned := slices.ContainsFunc(part.batches, func(b *batch) bool { return b.pinned })
	anotherWorks := slices.ContainsFunc(part.topic.partitions, func(other *partition) bool {
		return other.leader != "" && other.leader != part.leader && other.err == nil
	})
	return !pinned && anotherWorks
}
