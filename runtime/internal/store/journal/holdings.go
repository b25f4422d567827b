package journal

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
)

// holdings is what the channel has had of each stream.
type holdings map[string]*holding

type holding struct {
	channel.Holding
	claimedAt uint64 // the position of the last put with a claim
}

func (h holdings) add(claims []channel.Claim, position uint64) {
	for _, claim := range claims {
		if h[claim.Stream] == nil {
			h.makeRoom()
			h[claim.Stream] = &holding{}
		}
		h[claim.Stream].Add(claim)
		h[claim.Stream].claimedAt = position
	}
}

func (h holdings) makeRoom() {
	if len(h) < maxStreams {
		return
	}
	for _, stream := range h.latestFirst()[maxStreams*7/8:] {
		delete(h, stream)
	}
}

func (h holdings) latestFirst() []string {
	return slices.SortedFunc(maps.Keys(h), func(a, b string) int { return cmp.Compare(h[b].claimedAt, h[a].claimedAt) })
}

// forget reports whether anything has changed.
func (h holdings) forget(below map[string]uint64) (changed bool) {
	for stream, position := range below {
		held := h[stream]
		if held == nil || held.Spans[0].Start >= position {
			continue
		}
		changed = true
		held.ForgetBelow(position)
		if len(held.Spans) == 0 {
			delete(h, stream)
		}
	}
	return changed
}
