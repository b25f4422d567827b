package flumelog

import (
	"cmp"
	"maps"
	"slices"
)

// progressStep is how many records pass between two reports of progress.
const progressStep = 1 << 16

// transaction is one that has not ended yet.
type transaction struct {
	puts, takes []pointer
	// presumed is set while the puts are in the queue because damage may have
	// swallowed their commit.
	presumed bool
}

// replayer applies records to a queue.
type replayer struct {
	logs  map[int32]*log
	open  map[int64]*transaction
	queue []pointer
	// gone counts the removals that queue does not show yet. Most takes are from
	// the head and never get here.
	gone    map[pointer]int
	sweepAt int
}

// replay returns the queue that the logs make of a checkpoint.
func replay(c checkpoint, dirs [][]*log, logs map[int32]*log, options Options) ([]pointer, error) {
	r := &replayer{logs: logs, open: map[int64]*transaction{}, gone: map[pointer]int{}}
	if err := r.restore(c); err != nil {
		return nil, err
	}
	damaged := func(l *log, err error) {
		options.Damage(err)
		r.presumeCommitted(l)
	}
	var total int64
	scanners := make([]*scanner, len(dirs))
	for i, dir := range dirs {
		scanners[i] = &scanner{after: c.order, damaged: damaged}
		size, err := scanners[i].plan(dir)
		if err == nil {
			err = scanners[i].next()
		}
		if err != nil {
			return nil, err
		}
		total += size
	}

	for n := 1; ; n++ {
		var first *scanner
		var done int64
		for _, s := range scanners {
			if done += s.done; len(s.todo) > 0 && (first == nil || s.head.order < first.head.order) {
				first = s
			}
		}
		if first == nil || n%progressStep == 0 {
			options.Progress(done, total)
		}
		if first == nil {
			break
		}
		r.apply(&first.head)
		if err := first.next(); err != nil {
			return nil, err
		}
	}
	r.sweep()
	if len(r.queue) < len(c.queue)/2 || cap(r.queue) > 2*len(r.queue) {
		return slices.Clone(r.queue), nil
	}
	return r.queue, nil
}

// restore starts from a checkpoint. Events that were being taken go back to the
// head, where they stay unless their commit follows.
func (r *replayer) restore(c checkpoint) error {
	var taken []pointer
	for _, id := range slices.Sorted(maps.Keys(c.takes)) {
		r.transaction(id).takes = c.takes[id]
		taken = append(taken, c.takes[id]...)
	}
	for id, puts := range c.puts {
		slices.Sort(puts) // A transaction writes to one directory.
		r.transaction(id).puts = puts
	}

	var w window
	orders := make(map[pointer]int64, len(taken))
	slices.Sort(taken)
	for _, p := range taken {
		if l := r.logs[p.log()]; l != nil {
			put, _, err := w.record(l, p.offset(), 16<<10)
			if err != nil {
				return err
			}
			orders[p] = put.order
		}
	}
	slices.SortStableFunc(taken, func(a, b pointer) int { return cmp.Compare(orders[a], orders[b]) })
	r.queue = c.queue
	copy(r.queue, taken)
	return nil
}

func (r *replayer) transaction(id int64) *transaction {
	t := r.open[id]
	if t == nil {
		t = &transaction{}
		r.open[id] = t
	}
	return t
}

func (r *replayer) apply(next *record) {
	t := r.transaction(next.transaction)
	if t.presumed { // It goes on, so the damage did not hold its end.
		t.presumed = false
		r.remove(t.puts)
	}
	switch next.kind {
	case kindPut:
		t.puts = append(t.puts, next.event)
	case kindTake:
		t.takes = append(t.takes, next.event)
	case kindCommit:
		if next.commits == kindPut {
			r.queue = append(r.queue, t.puts...)
		} else {
			r.remove(t.takes)
		}
		fallthrough
	case kindRollback:
		delete(r.open, next.transaction)
	}
}

// presumeCommitted queues the puts of the transactions that were writing to l.
func (r *replayer) presumeCommitted(l *log) {
	for _, id := range slices.Sorted(maps.Keys(r.open)) {
		if t := r.open[id]; !t.presumed && len(t.puts) > 0 && t.puts[len(t.puts)-1].log() == l.id {
			t.presumed = true
			r.queue = append(r.queue, t.puts...)
		}
	}
}

func (r *replayer) remove(events []pointer) {
	for _, p := range events {
		if len(r.queue) > 0 && r.queue[0] == p {
			r.queue = r.queue[1:]
		} else {
			r.gone[p]++
		}
		for len(r.gone) > 0 && len(r.queue) > 0 && r.claim(r.queue[0]) {
			r.queue = r.queue[1:]
		}
	}
	if len(r.gone) > r.sweepAt+len(r.queue)/8+1024 {
		r.sweep()
	}
}

// claim reports whether p has been removed, and forgets that removal.
func (r *replayer) claim(p pointer) bool {
	n := r.gone[p]
	if n > 1 {
		r.gone[p]--
	} else if n == 1 {
		delete(r.gone, p)
	}
	return n > 0
}

// sweep carries out the removals. What is left of them names events that are
// not queued: their logs are deleted, or their commits are still to come.
func (r *replayer) sweep() {
	if len(r.gone) > 0 {
		r.queue = slices.DeleteFunc(r.queue, r.claim)
		maps.DeleteFunc(r.gone, func(p pointer, _ int) bool { return r.logs[p.log()] == nil })
	}
	r.sweepAt = len(r.gone)
}
