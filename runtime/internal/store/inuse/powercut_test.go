//go:build unix

package inuse_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

// moment is the state at some point of a run. Its maps go by the ID of a file.
type moment struct {
	name       string
	out, state tree
	// flushed must survive a kill, and forgotten a power cut.
	flushed, forgotten map[uint64]int
	// listed are the files whose first transaction has ended, with its work in the background.
	listed map[uint64]bool
}

// history is a run of a sink.
type history struct {
	moments []moment
	ends    map[uint64]map[int]bool // each size that a file had after a flush
}

// record runs a sink, and notes the state before each sync and after each call.
func record(r *rig, d *disk, trailer string) history {
	h := history{ends: map[uint64]map[int]bool{}}
	now := moment{flushed: map[uint64]int{}, forgotten: map[uint64]int{}, listed: map[uint64]bool{}}
	note := func(when string) {
		h.moments = append(h.moments, moment{
			name: when + " " + now.name, out: d.tree(r.out), state: d.tree(r.state),
			flushed: maps.Clone(now.flushed), forgotten: maps.Clone(now.forgotten), listed: maps.Clone(now.listed),
		})
	}
	localfile.Sync = func(file *os.File) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		note("at the sync of " + file.Name() + " in")
		return d.sync(file)
	}

	now.name = "Open"
	s := r.open()
	steps := "write write sync write write roll sync write close sync"
	for i, step := range strings.Fields(steps) {
		now.name = fmt.Sprintf("step %d, %s", i+1, step)
		switch step {
		case "write":
			r.deliver(s, fmt.Sprint("first of ", i), fmt.Sprint("second of ", i))
		case "sync":
			must(r.t, syncNow(s))
		case "roll":
			r.roll(s)
		case "close":
			must(r.t, s.Close(r.t.Context()))
		}
		synctest.Wait()
		out := d.tree(r.out)
		for _, id := range out.names {
			size := len(out.data[id])
			if !now.listed[id] {
				now.listed[id] = true
				h.ends[id] = map[int]bool{}
			}
			finished := size == now.flushed[id]+len(trailer)
			if step == "write" && !finished {
				now.flushed[id] = size
				h.ends[id][size] = true
			}
		}
		if r.durable || step == "sync" {
			now.forgotten = maps.Clone(now.flushed)
		}
		note("after")
	}
	localfile.Sync = func(*os.File) error { return nil }
	return h
}

func TestAPowerCutAtAnyMoment(t *testing.T) {
	for name, s := range setups {
		for _, durable := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s durable=%v", name, durable), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { cutPower(t, s, durable) })
			})
		}
	}
}

func cutPower(t *testing.T, s setup, durable bool) {
	r := newRig(t, s.make)
	r.durable = durable
	d := newDisk(t)
	h := record(r, d, s.trailer)
	if left := filesUnder(r.state); left != nil {
		t.Errorf("a clean stop left %q", left)
	}
	last := h.moments[len(h.moments)-1].out
	if !maps.Equal(last.names, last.syncedNames) || len(last.names) != 2 {
		t.Errorf("the files are %v, and their synced names %v", last.names, last.syncedNames)
	}

	for _, m := range h.moments {
		for i, out := range m.out.images(tears()) {
			for j, state := range m.state.images(rollbacks()) {
				d.restore(r.out, out)
				d.restore(r.state, state)
				r.restart()

				needed := m.forgotten
				if i == 0 && j == 0 {
					needed = m.flushed // Nothing was lost, so this was a kill.
				}
				kept := map[uint64]int{}
				for path, id := range walk(r.out, d.list) {
					if !m.listed[id] && j != 0 {
						continue // The journal may not know of it, and none of its events is forgotten.
					}
					data, hasTrailer := strings.CutSuffix(read(path), s.trailer)
					if !hasTrailer || !s.canEnd(data, last.data[id], h.ends[id]) {
						if !m.listed[id] && data == "" {
							continue // It was made, and not yet written to.
						}
						t.Errorf("%s is not whole: %q", path, data)
					}
					if strings.HasSuffix(path, ".tmp") {
						t.Errorf("%s is still in use", path)
					}
					kept[id] = len(data)
				}
				for id, size := range needed {
					if kept[id] < size {
						t.Errorf("a file has %d bytes of the %d that must survive", kept[id], size)
					}
				}
				if left := filesUnder(r.state); left != nil {
					t.Errorf("%q is left", left)
				}
				if t.Failed() {
					t.Fatalf("the power failed %s, and left\n%#v\n%#v", m.name, out, state)
				}
			}
		}
	}
}

// canEnd reports whether data is a valid start of a file that went on to be whole.
func (s setup) canEnd(data, whole string, ends map[int]bool) bool {
	if data == "" || !strings.HasPrefix(whole, data) {
		return false
	}
	return ends[len(data)] || s.terminator > 0 && strings.HasSuffix(data, whole[len(whole)-s.terminator:])
}
