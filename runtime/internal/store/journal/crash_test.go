package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
)

// ledger is what senders and sinks have been told.
type ledger struct {
	acknowledged atomic.Int64 // ids below this
	handedOut    atomic.Int64 // ids below this may have been delivered
}

const lifeEvents = 60

// life puts and delivers through two runs of a journal. It survives any one fault.
func life(t *testing.T, d *disktest.Disk, l *ledger) (delivered []int) {
	for run := range 2 {
		r, err := tryOpen(t, options(d, home))
		if err != nil {
			r = open(t, options(d, home))
		}
		for from := run * lifeEvents / 2; from < (run+1)*lifeEvents/2; from += 10 {
			r.put(from, from+10, 5)
			l.acknowledged.Store(int64(from + 10))
			l.handedOut.Add(7)
			delivered = append(delivered, r.deliver(7)...)
		}
		_ = r.Close() // The fault may be here.
	}
	return delivered
}

// survivors opens a disk and checks it against what the ledger said at the time.
func survivors(t *testing.T, d *disktest.Disk, acknowledged, handedOut int) error {
	r := open(t, options(d, home))
	got := r.drain()
	r.put(1000, 1003, 3)
	r.expect(r.drain(), ids(1000, 1003))
	r.close()

	if !slices.IsSorted(got) || len(slices.Compact(slices.Clone(got))) != len(got) {
		return fmt.Errorf("out of order or twice: %v", got)
	}
	for id := handedOut; id < acknowledged; id++ {
		if !slices.Contains(got, id) {
			return fmt.Errorf("event %d was acknowledged, and is not in %v", id, got)
		}
	}
	return nil
}

// cutEverywhere cuts the power before each operation of a life in turn, and
// returns the first loss. The disk pretends to do the operations that skip names.
func cutEverywhere(t *testing.T, skip func(op, path string) bool) error {
	type cut struct {
		disk                    *disktest.Disk
		acknowledged, handedOut int
		where                   string
	}
	var (
		l      ledger
		cuts   []cut
		d      = disktest.New()
		chance = rand.New(rand.NewPCG(1, 2))
	)
	d.SetHook(func(op, path string) error {
		for _, chance := range []*rand.Rand{nil, chance} {
			cuts = append(cuts, cut{d.PowerCutInHook(chance), int(l.acknowledged.Load()), int(l.handedOut.Load()), op + " " + path})
		}
		if skip(op, path) {
			return disktest.ErrSkip
		}
		return nil
	})
	life(t, d, &l)
	for i, c := range cuts {
		if err := survivors(t, c.disk, c.acknowledged, c.handedOut); err != nil {
			return fmt.Errorf("cut %d, before %s: %w", i, c.where, err)
		}
	}
	return nil
}

func TestPowerCutAtEveryOperation(t *testing.T) {
	t.Parallel()
	must(t, cutEverywhere(t, func(string, string) bool { return false }))
}

// The test above is worth something only if it notices a sync that is missing.
func TestPowerCutsFindAMissingSync(t *testing.T) {
	t.Parallel()
	for name, skip := range map[string]func(op, path string) bool{
		"of a segment":       func(op, path string) bool { return op == "sync" && strings.HasSuffix(path, ".log") },
		"of a data folder":   func(op, path string) bool { return op == "syncdir" && strings.Contains(path, "/data") },
		"of a parent folder": func(op, path string) bool { return op == "syncdir" && path == home },
	} {
		if err := cutEverywhere(t, skip); err == nil || !strings.Contains(err.Error(), "was acknowledged") {
			t.Errorf("with no sync %s: %v", name, err)
		}
	}
}

func TestEachOperationFailsInTurn(t *testing.T) {
	t.Parallel()
	var total atomic.Int64
	counting := disktest.New()
	counting.SetHook(func(string, string) error {
		total.Add(1)
		return nil
	})
	life(t, counting, new(ledger))

	// Most of each run is the pause before a retry, so all go at once.
	var all sync.WaitGroup
	for n := range total.Load() {
		all.Go(func() {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				var l ledger
				d, count := disktest.New(), int64(0)
				d.SetHook(func(op, path string) error {
					if count++; count == n+1 {
						t.Log("failed:", op, path)
						return syscall.EIO
					}
					return nil
				})
				delivered := life(t, d, &l)
				d.SetHook(nil)
				if !slices.Equal(delivered, ids(0, len(delivered))) {
					t.Errorf("delivered %v", delivered)
				}
				must(t, errors.Join(survivors(t, d.PowerCut(nil), lifeEvents, len(delivered)), survivors(t, d, lifeEvents, len(delivered))))
			})
		})
	}
	all.Wait()
}
