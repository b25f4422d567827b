package flumelog_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

// writer makes log-1 of a channel, for histories that are too many or too long
// to ask of Flume.
type writer struct {
	log    []byte
	starts []int // of each record
	order  int64
}

func sized(p []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(p))), p...) }

func fixed32(field byte, n int) []byte {
	return binary.LittleEndian.AppendUint32([]byte{field<<3 | 5}, uint32(n))
}

func fixed64(field byte, n int64) []byte {
	return binary.LittleEndian.AppendUint64([]byte{field<<3 | 1}, uint64(n))
}

func nested(field byte, parts ...[]byte) []byte {
	return append([]byte{field<<3 | 2}, sized(slices.Concat(parts...))...)
}

func (w *writer) record(kind int, transaction int64, body ...[]byte) (offset int) {
	w.order++
	header := slices.Concat(fixed32(1, kind), fixed64(2, transaction), fixed64(3, w.order))
	payload := slices.Concat(sized(header), sized(slices.Concat(body...)), []byte{0})
	offset = len(w.log)
	w.starts = append(w.starts, offset)
	w.log = append(binary.BigEndian.AppendUint32(append(w.log, 0x7f), uint32(len(payload))), payload...)
	return offset
}

var hostHeader = nested(1, nested(1, []byte("host")), nested(2, []byte("edge")))

func (w *writer) put(transaction int64, body []byte) (offset int) {
	return w.record(1, transaction, nested(1, hostHeader, nested(2, body)), fixed64(2, int64(crc32.ChecksumIEEE(body))))
}

func (w *writer) take(transaction int64, offset int) {
	w.record(2, transaction, fixed32(1, 1), fixed32(2, offset))
}
func (w *writer) rollback(transaction int64)    { w.record(3, transaction) }
func (w *writer) commitPuts(transaction int64)  { w.record(4, transaction, fixed32(1, 1)) }
func (w *writer) commitTakes(transaction int64) { w.record(4, transaction, fixed32(1, 2)) }

// fill commits n events in transactions of the given size, and returns their offsets.
func (w *writer) fill(n, size int, body func(int) []byte) (offsets []int) {
	for i := range n {
		offsets = append(offsets, w.put(int64(i/size), body(i)))
		if (i+1)%size == 0 {
			w.commitPuts(int64(i / size))
		}
	}
	return offsets
}

// save writes log, and a clean checkpoint if there is a queue.
func (w *writer) save(t testing.TB, dir string, log []byte, queue []int) flumelog.Options {
	files := map[string][]byte{
		"log-1":      log,
		"log-1.meta": sized(slices.Concat(fixed32(1, 3), fixed32(2, 1), fixed64(3, int64(len(w.log))), fixed64(4, w.order))),
	}
	if queue != nil {
		words := make([]byte, 8*1029)
		words[7] = 3
		binary.BigEndian.PutUint64(words[8:], uint64(w.order))
		for _, offset := range queue {
			words = binary.BigEndian.AppendUint64(words, 1<<32|uint64(offset))
		}
		files["checkpoint"], files["inflightputs"], files["inflighttakes"] = words, nil, nil
		files["checkpoint.meta"] = sized(slices.Concat(
			fixed32(1, 3), fixed64(2, w.order), fixed32(3, len(queue)), fixed32(4, 0), nested(5, fixed32(1, 1), fixed32(2, len(queue)))))
	}
	for name, data := range files {
		check(t, os.WriteFile(dir+"/"+name, data, 0o600))
	}
	return flumelog.Options{CheckpointDir: dir, DataDirs: []string{dir}}
}

func numbered(i int) []byte { return fmt.Appendf(nil, "%0100d", i) }

func listed(ids ...int) (events []string) {
	for _, id := range ids {
		events = append(events, fmt.Sprintf("%x {host=edge}", numbered(id)))
	}
	return events
}

func TestInterleavedTransactions(t *testing.T) {
	for seed := range uint64(8) {
		random, w := rand.New(rand.NewPCG(seed, 0)), &writer{}
		var offsets, queue []int // by id; of ids, with those that are being taken
		held, taken := map[int64][]int{}, map[int]bool{}
		// Three senders, three sinks, and one sink that never ends its transaction.
		open := []int64{0, 1, 2, 3, 4, 5, 6}
		for range 20000 {
			slot := random.IntN(len(open))
			id, sends := open[slot], slot < 3
			if random.IntN(10) > 0 || slot == 6 {
				if sends {
					held[id], offsets = append(held[id], len(offsets)), append(offsets, w.put(id, numbered(len(offsets))))
				} else if i := slices.IndexFunc(queue, func(e int) bool { return !taken[e] }); i >= 0 && len(held[id]) < 8 {
					held[id], taken[queue[i]] = append(held[id], queue[i]), true
					w.take(id, offsets[queue[i]])
				}
				continue
			}
			switch {
			case random.IntN(5) == 0:
				w.rollback(id)
				for _, e := range held[id] {
					delete(taken, e)
				}
			case sends:
				w.commitPuts(id)
				queue = append(queue, held[id]...)
			default:
				w.commitTakes(id)
				queue = slices.DeleteFunc(queue, func(e int) bool { return slices.Contains(held[id], e) })
			}
			open[slot] += int64(len(open))
		}
		equal(t, drain(t, w.save(t, t.TempDir(), w.log, nil)).events, listed(queue...))
	}
}

func TestTornTail(t *testing.T) {
	w, dir := &writer{}, t.TempDir()
	offsets := w.fill(2, 2, numbered)
	whole := len(w.log)
	w.put(7, numbered(2))
	w.take(8, offsets[0])
	w.commitTakes(8)
	for cut := whole; cut < len(w.log); cut++ {
		for _, fill := range []int{0, 500} {
			got := drain(t, w.save(t, dir, slices.Concat(w.log[:cut], bytes.Repeat([]byte{0x80}, fill)), nil))
			if equal(t, got.events, listed(0, 1)); len(got.damage) > 0 {
				t.Fatalf("cut at %d: %v", cut, got.damage)
			}
		}
	}
}

func TestDamageCostsOneEvent(t *testing.T) {
	w, dir := &writer{}, t.TempDir()
	offsets := w.fill(6, 2, numbered)
	w.put(7, numbered(6))
	w.put(7, numbered(7))
	w.rollback(7)
	w.put(8, numbered(8)) // never committed
	for i, start := range w.starts[:len(w.starts)-3] {
		want := []int{0, 1, 2, 3, 4, 5}
		if id := slices.Index(offsets, start); id >= 0 {
			want = slices.Delete(want, id, id+1)
		}
		for name, change := range map[string]func(record []byte){
			"zeroed":    func(p []byte) { clear(p) },
			"end mark":  func(p []byte) { p[0] = 0x80 },
			"too long":  func(p []byte) { p[2]++ },
			"too short": func(p []byte) { p[4]-- },
			"header":    func(p []byte) { p[7] = 9 },
		} {
			log := slices.Clone(w.log)
			change(log[start:w.starts[i+1]])
			got := drain(t, w.save(t, dir, log, nil))
			report := fmt.Sprintf("[%s/log-1: %d damaged bytes at offset %d are skipped]", dir, w.starts[i+1]-start, start)
			if !slices.Equal(got.events, listed(want...)) || fmt.Sprint(got.damage) != report {
				t.Errorf("record %d, %s: %d events, %v", i, name, len(got.events), got.damage)
			}
		}
	}
}

func TestDamagedLastCommitIsNotTorn(t *testing.T) {
	w := &writer{}
	w.fill(2, 2, numbered)
	w.log[w.starts[2]+2]++
	got := drain(t, w.save(t, t.TempDir(), w.log, nil))
	if equal(t, got.events, listed(0, 1)); len(got.damage) != 1 {
		t.Errorf("damage: %v", got.damage)
	}
}

// Flume leaves the mark of a log that has rolled at its old place.
func TestRolledLogIsNotReplayed(t *testing.T) {
	w, dir := &writer{}, t.TempDir()
	queue := w.fill(4, 2, numbered)
	o := w.save(t, dir, w.log, queue)
	mark := func(id, offset int) {
		meta := sized(slices.Concat(fixed32(1, 3), fixed32(2, id), fixed64(3, int64(offset)), fixed64(4, w.order)))
		check(t, os.WriteFile(fmt.Sprintf("%s/log-%d.meta", dir, id), meta, 0o600))
	}
	later := &writer{order: w.order}
	later.take(9, queue[0])
	later.commitTakes(9)
	check(t, os.WriteFile(dir+"/log-2", later.log, 0o600))
	mark(1, 0)
	mark(2, 0)
	var replayed int64
	o.Progress = func(_, total int64) { replayed = total }
	if b := open(t, o); b.Len() != 3 || replayed != int64(len(later.log)) {
		t.Errorf("%d events after %d bytes", b.Len(), replayed)
	}

	// Both were in use, in directories that have since been merged.
	mark(1, len(w.log))
	w.put(10, numbered(4))
	w.commitPuts(10)
	check(t, os.WriteFile(dir+"/log-1", w.log, 0o600))
	equal(t, drain(t, o).events, listed(1, 2, 3, 4))
}

func TestFingerprintTellsLivesApart(t *testing.T) {
	var prints [3][16]byte
	for i, start := range []int64{1000, 1000, 2000} {
		w := &writer{order: start}
		w.fill(4, 2, numbered)
		prints[i] = drain(t, w.save(t, t.TempDir(), w.log, nil)).fingerprint
	}
	if prints[0] != prints[1] || prints[0] == prints[2] {
		t.Errorf("got %x", prints)
	}
}

func open(t testing.TB, o flumelog.Options) *flumelog.Backlog {
	b, err := flumelog.Open(o)
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	return b
}

func TestReadLimitsAndEstimates(t *testing.T) {
	started := time.Now().Add(-time.Hour)
	w := &writer{order: started.UnixMilli()}
	sizes := []int{0, 3 << 20, 600 << 10, 600 << 10, 1}
	queue := w.fill(len(sizes), 1, func(i int) []byte { return make([]byte, sizes[i]) })
	b := open(t, w.save(t, t.TempDir(), w.log, queue))
	from := 0
	for _, want := range []int{2, 4, 5, 5} {
		batch := event.Of()
		next, err := b.Read(batch, from, 100)
		if next != want || err != nil {
			t.Fatalf("from %d: got %d, %v, want %d", from, next, err, want)
		}
		for i, e := range batch.Events {
			if len(e.Body) != sizes[from+i] {
				t.Errorf("event %d has %d bytes", from+i, len(e.Body))
			}
		}
		from = next
	}
	if b.Bytes()>>20 != 4 || b.Oldest().Sub(started).Abs() > time.Second {
		t.Errorf("estimated %d bytes since %v", b.Bytes(), b.Oldest())
	}
}

func TestReadDoesNotAllocateForEachEvent(t *testing.T) {
	w := &writer{}
	w.fill(1000, 100, numbered)
	b, batch := open(t, w.save(t, t.TempDir(), w.log, nil)), event.Of()
	allocations := testing.AllocsPerRun(20, func() {
		batch.Events = batch.Events[:0]
		_, err := b.Read(batch, 0, 1000)
		check(t, err)
	})
	if allocations > 1 || !event.SameHeaders(batch.Events[0].Headers, batch.Events[999].Headers) {
		t.Errorf("%v allocations for 1000 events, or headers are not shared", allocations)
	}
}

func TestReplayMemoryFollowsTheBacklog(t *testing.T) {
	w := &writer{}
	w.put(0, nil) // stays at the head
	w.commitPuts(0)
	for range 3000 {
		for _, offset := range w.fill(50, 50, func(int) []byte { return nil }) {
			w.take(1, offset)
		}
		w.commitTakes(1)
	}
	o := w.save(t, t.TempDir(), w.log, nil)
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	o.Progress = func(done, _ int64) {
		if grown := live() - before; grown > 700<<10 {
			t.Errorf("%d bytes are in use after %d of logs", grown, done)
		}
	}
	if b := open(t, o); b.Len() != 1 {
		t.Errorf("%d events", b.Len())
	}
}

func BenchmarkTwoMillion(b *testing.B) {
	w := &writer{}
	queue := w.fill(2_000_000, 100, numbered)
	o := w.save(b, b.TempDir(), w.log, queue)
	for name, o := range map[string]flumelog.Options{"checkpoint": o, "replay": {DataDirs: o.DataDirs}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				backlog, err := flumelog.Open(o)
				check(b, err)
				check(b, backlog.Close())
			}
		})
	}
	b.Run("read", func(b *testing.B) {
		b.ReportAllocs()
		backlog := open(b, o)
		var pool event.Pool
		for b.Loop() {
			for next := 0; next < backlog.Len(); {
				batch := pool.Get()
				var err error
				next, err = backlog.Read(batch, next, 1000)
				check(b, err)
				batch.Release()
			}
		}
	})
}
