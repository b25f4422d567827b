package descriptors

import (
	"context"
	"sync"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
)

type cache struct {
	*Account
	mu   sync.Mutex
	open int
}

// fullCache joins a budget, and opens all that it may.
func fullCache(b *Budget) *cache {
	c := &cache{}
	c.Account = b.JoinAsCache(0, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for c.Owes() {
			c.open--
			c.Release()
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.HasRoom() {
		c.open++
		c.Add()
	}
	return c
}

func takeAll(a *Account) (taken int) {
	for a.Take() {
		taken++
	}
	return taken
}

func TestCachesShareAndGiveWay(t *testing.T) {
	b := New(120)
	first := fullCache(b)
	if first.open != 120 {
		t.Errorf("a lone cache has %d", first.open)
	}
	second := fullCache(b)
	if first.open != 60 || second.open != 60 {
		t.Errorf("two caches have %d and %d", first.open, second.open)
	}
	if taken := takeAll(b.Join(0)); taken != 80 || first.open != 20 || second.open != 20 {
		t.Errorf("a listener has %d, and the caches %d and %d", taken, first.open, second.open)
	}
}

func TestEveryAccountHasItsFloor(t *testing.T) {
	b := New(110)
	greedy, modest := b.Join(5), b.Join(5)
	if first, second := takeAll(greedy), takeAll(modest); first != 75 || second != 25 {
		t.Errorf("they have %d and %d", first, second)
	}
	modest.Leave()
	if more := takeAll(greedy); more != 30 {
		t.Errorf("an account that left freed %d", more)
	}
	if taken := takeAll(New(-3).Join(1)); taken != minFloor {
		t.Errorf("an empty budget gave %d", taken)
	}
}

func TestWhoHoldsMostOwesToWhoWaits(t *testing.T) {
	b := New(100)
	sink, listener := b.Join(0), b.Join(0)
	takeAll(sink)
	takeAll(listener)
	if sink.Owes() {
		t.Error("the sink owes while nobody waits")
	}
	waited := make(chan error)
	go func() { waited <- listener.Wait(t.Context()) }()
	agenttest.Eventually(t, "the sink to owe", sink.Owes)
	sink.Release()
	if err := <-waited; err != nil || sink.Owes() {
		t.Errorf("the wait ended with %v, or the sink still owes", err)
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if listener.Wait(ended) == nil {
		t.Error("the budget is overdrawn")
	}
}
