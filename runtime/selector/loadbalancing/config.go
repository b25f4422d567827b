// Package loadbalancing is the selector that spreads events over channels.
package loadbalancing

import (
	"math/rand/v2"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/selector"
)

// Config describes a selector that gives each event to one of the source's channels.
//
//flumec:component selector load_balancing org.apache.flume.channel.LoadBalancingChannelSelector
type Config struct {
	// How the channel is chosen.
	Policy string `key:"policy" default:"round_robin" oneof:"round_robin random"`
}

type balancer struct {
	random         bool
	channels, next int
}

// New returns a load_balancing selector.
func New(c Config) selector.Selector { return &balancer{random: c.Policy == "random"} }

func (b *balancer) Begin(channels []string) error {
	b.channels = len(channels)
	return nil
}

func (b *balancer) Select(*event.Event) selector.Choice {
	chosen := b.next
	if b.next = (chosen + 1) % b.channels; b.random {
		chosen = rand.IntN(b.channels)
	}
	return selector.Choice{Required: 1 << chosen}
}
