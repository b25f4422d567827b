// Package descriptors shares the process's limit on open files among the
// components whose need grows with their input: listeners, TAILDIR sources and
// hdfs sinks.
//
// A reserve is kept from all of them, for sinks' connections, channels, state and
// monitoring. Up to half of the rest is divided into floors, which each account can
// have whatever the others do. What remains goes to whoever asks first. Caches, which
// can close a file and open it again, use only what nobody else wants.
package descriptors

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// An eighth of the limit is reserved, within these bounds.
	minReserve, maxReserve = 24, 1024
	// minFloor lets a TAILDIR source compare a file with its copy.
	minFloor = 2
	// maxFloor keeps accounts that need little from tying up much.
	maxFloor = 128
	// shrinkTime is how long to wait for a cache, whose file system may hang.
	shrinkTime = time.Second
)

// Budget is a number of descriptors, and the accounts that draw on it.
type Budget struct {
	mu       sync.Mutex
	total    int
	accounts []*Account
	freed    chan struct{} // closed when there may be more room; nil while nobody waits
}

// New returns a budget of so many descriptors.
func New(total int) *Budget { return &Budget{total: total} }

// Process returns the budget that all agents in this process share.
var Process = sync.OnceValue(func() *Budget {
	limit, open := measure()
	reserve := min(max(limit/8, minReserve), maxReserve)
	return New(limit - open - reserve)
})

// Size returns how many descriptors the accounts share.
func (b *Budget) Size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}

// Account is one component's part of a budget. It is safe for concurrent use.
type Account struct {
	budget *Budget
	fixed  int
	shrink func() // nil unless the account is a cache's

	// The budget's lock guards these.
	held      int
	asking    int           // calls of Take that are under way
	blocked   bool          // Wait has found no room.
	shrinking chan struct{} // closed when shrink returns; nil while it does not run
}

// Join opens an account for a component that also needs a fixed number of
// descriptors, whatever its input.
func (b *Budget) Join(fixed int) *Account {
	return b.join(&Account{budget: b, fixed: fixed})
}

// JoinAsCache is Join for a component that can close descriptors on request. It
// uses HasRoom and Add in place of Take. The budget calls shrink, in a goroutine
// of its own, to have it release descriptors for as long as Owes reports true.
func (b *Budget) JoinAsCache(fixed int, shrink func()) *Account {
	return b.join(&Account{budget: b, fixed: fixed, shrink: shrink})
}

func (b *Budget) join(a *Account) *Account {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accounts = append(b.accounts, a)
	b.total -= a.fixed
	// A cache that joined earlier may already fill the newcomer's room.
	b.shrinkCaches()
	return a
}

// Leave closes the account. It may be called again.
func (a *Account) Leave() {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.accounts, a); i >= 0 {
		b.accounts = slices.Delete(b.accounts, i, i+1)
		b.total += a.fixed
		b.wake()
	}
}

// Take claims one descriptor, from a cache if need be, and reports whether there
// was one. An account that holds none always gets one.
func (a *Account) Take() bool {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if !a.fits() {
		a.asking++
		b.shrinkCaches()
		a.asking--
	}
	if !a.fits() {
		return false
	}
	a.held++
	return true
}

// Wait claims one descriptor as soon as there is one, unless ctx ends first. Only
// one goroutine may wait on an account.
func (a *Account) Wait(ctx context.Context) error {
	defer a.setBlocked(false)
	for {
		freed := a.budget.nextFreed()
		if a.Take() {
			return nil
		}
		a.setBlocked(true)
		select {
		case <-freed:
		case <-time.After(shrinkTime): // A cache may be able to close more by now.
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *Account) setBlocked(blocked bool) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.blocked = blocked
}

// HasRoom reports whether a cache may open one more descriptor.
func (a *Account) HasRoom() bool {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return a.fits() && a.held < a.budget.cacheShare()
}

// Add records a descriptor that a cache has opened. Without room it comes from
// the reserve, so that the cache can still work with one file at a time.
func (a *Account) Add() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.held++
}

// Release gives back one descriptor, which has been closed.
func (a *Account) Release() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.held--
	a.budget.wake()
}

// Owes reports whether the account should release a descriptor if it can: a cache
// that is over its share, or another that holds more than one who waits.
func (a *Account) Owes() bool {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.shrink != nil {
		return a.held > b.cacheShare()
	}
	return slices.ContainsFunc(b.accounts, func(other *Account) bool {
		return other.blocked && other.held+1 < a.held
	})
}

// floor returns how many descriptors each account can count on.
func (b *Budget) floor() int {
	even := b.total / (2 * max(len(b.accounts), 1))
	return min(max(even, minFloor), maxFloor)
}

// fits reports whether one more descriptor leaves the others their floors.
func (a *Account) fits() bool {
	floor := a.budget.floor()
	promised := 0
	for _, each := range a.budget.accounts {
		promised += max(each.held, floor)
	}
	return a.held < floor || promised < a.budget.total
}

// cacheShare returns how many descriptors each cache may keep: an equal part of
// what the other accounts leave.
func (b *Budget) cacheShare() int {
	floor := b.floor()
	spare := b.total
	caches := 0
	for _, a := range b.accounts {
		if a.shrink != nil {
			caches++
		} else {
			spare -= max(a.held+a.asking, floor)
		}
	}
	return max(spare/max(caches, 1), floor)
}

// shrinkCaches has every cache come down to its share, and waits for that. It lets
// go of the lock meanwhile.
func (b *Budget) shrinkCaches() {
	share := b.cacheShare()
	var running []chan struct{}
	for _, a := range b.accounts {
		if a.shrink != nil && a.held > share {
			running = append(running, a.startShrinking())
		}
	}
	if len(running) == 0 {
		return
	}
	b.mu.Unlock()
	defer b.mu.Lock()
	timeout := time.After(shrinkTime)
	for _, done := range running {
		select {
		case <-done:
		case <-timeout:
			return
		}
	}
}

func (a *Account) startShrinking() chan struct{} {
	if a.shrinking == nil {
		a.shrinking = make(chan struct{})
		go func() {
			a.shrink()
			a.budget.mu.Lock()
			defer a.budget.mu.Unlock()
			close(a.shrinking)
			a.shrinking = nil
		}()
	}
	return a.shrinking
}

func (b *Budget) nextFreed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	return b.freed
}

func (b *Budget) wake() {
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}
