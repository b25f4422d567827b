package pace

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flumec/flumec/runtime/source"
)

type output struct {
	source.Tracker
	safe     atomic.Uint64
	progress chan struct{}
}

func (o *output) Delivered() source.Mark    { return source.Mark(o.safe.Load()) }
func (o *output) Progress() <-chan struct{} { return o.progress }

func TestWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer
		var mark source.Mark
		out := &output{progress: make(chan struct{})}
		put := func(when string, bytes int, want time.Duration) {
			began := time.Now()
			mark++
			if p.After(t.Context(), out, mark, bytes); time.Since(began) != want {
				t.Errorf("%s: waited %v, want %v", when, time.Since(began), want)
			}
		}
		for range ahead {
			put("at first", unit, 0)
		}
		put("with no backlog", unit-1, 0)
		put("with a stalled sink", 2*unit, 2*patience)
		time.AfterFunc(patience/2, func() {
			out.safe.Store(3)
			out.progress <- struct{}{}
		})
		put("with a working sink", unit, patience/2)
	})
}
