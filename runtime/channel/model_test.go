package channel_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/channel/spillable"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

const capacity = 60

func storage(dir string, sync bool) file.Storage {
	return file.Storage{CheckpointDir: dir + "/c", DataDirs: []string{dir + "/a", dir + "/b"}, MaxFileSize: 3000, FsyncPerTransaction: sync}
}

var channels = map[string]func(dir string) channel.Channel{
	"memory": func(string) channel.Channel {
		return memory.New(memory.Config{Capacity: capacity, TransactionCapacity: 10})
	},
	"file": func(dir string) channel.Channel {
		return file.New(file.Config{Capacity: capacity, TransactionCapacity: 10, Storage: storage(dir, true)})
	},
	"file without syncs": func(dir string) channel.Channel {
		return file.New(file.Config{Capacity: capacity, TransactionCapacity: 10, Storage: storage(dir, false)})
	},
	"spillable": func(dir string) channel.Channel {
		return spillable.New(spillable.Config{MemoryCapacity: 15, OverflowCapacity: capacity, TransactionCapacity: 10, Storage: storage(dir, false)})
	},
}

// model is a list of numbers, beside a channel that should behave like it.
type model struct {
	*testing.T
	channel.Channel
	random *rand.Rand
	pool   event.Pool // Reuse shows up a batch that is released too soon.
	woken  chan struct{}

	next   int
	queued []int // in the order in which they must come
	rank   map[int]int
	leases []channel.Lease
	ends   map[int]uint64 // of the put of each undelivered number, in this run
}

func TestChannelsFollowTheModel(t *testing.T) {
	for name, makeChannel := range channels {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				m, dir := &model{T: t, random: rand.New(rand.NewPCG(seed, 7)), rank: map[int]int{}}, t.TempDir()
				for range 3 {
					m.open(makeChannel(dir))
					for range 300 {
						[]func(){m.put, m.put, m.take, m.take, m.take, m.commit, m.commit, m.rollback}[m.random.IntN(8)]()
						m.checkTotals()
					}
					m.close()
				}
			})
		}
	}
}

func (m *model) open(c channel.Channel) {
	woken := make(chan struct{}, 1)
	m.Channel, m.ends, m.woken = c, map[int]uint64{}, woken
	env := channel.Env{Env: component.NewEnv(component.Channel, "c", new(agenttest.Log).Logger(), nil), Consumed: true, Wake: func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}}
	if onDisk, ok := c.(channel.OnDisk); ok {
		if err := onDisk.Locate(nil); err != nil {
			m.Fatal(err)
		}
	}
	if err := c.Open(env); err != nil {
		m.Fatal(err)
	}
	if _, mixed := c.(channel.Mixed); mixed {
		// What was in memory at the stop comes after what was on disk.
		want := slices.Sorted(slices.Values(m.queued))
		for m.queued = nil; len(m.queued) < len(want); {
			l, _ := c.Take(10)
			m.leases, m.queued = append(m.leases, l), append(m.queued, m.numbers(l)...)
		}
		if c.Rollback(m.leases); !slices.Equal(slices.Sorted(slices.Values(m.queued)), want) {
			m.Fatalf("after a restart it has %v, not %v", m.queued, want)
		}
		for i, n := range m.queued {
			m.rank[n] = i - len(want)
		}
		m.leases = nil
	}
}

func (m *model) close() {
	for len(m.leases) > 0 {
		m.rollback()
	}
	if err := m.Close(); err != nil {
		m.Fatal(err)
	}
	if !m.Limits().Durable {
		m.queued = nil
	} else if stored, safe := m.Progress(); safe != stored {
		m.Fatalf("after Close, %d is stored and only %d safe", stored, safe)
	}
}

func body(n int) []byte { return fmt.Appendf(nil, "%d %s", n, strings.Repeat("-", n%50)) }

func (m *model) put() {
	b, size := m.pool.Get(), 1+m.random.IntN(10)
	defer b.Release()
	for n := m.next; n < m.next+size; n++ {
		b.Add(append(b.NewHeaders(1), event.Header{Name: "n", Value: b.Copy(body(n))}), b.Copy(body(n)))
	}
	put := channel.NewLease(b.Events, b)
	room, err := m.Reserve(put, 0)
	_, mixed := m.Channel.(channel.Mixed)
	switch fits := m.Len()+size <= capacity; {
	case err != nil && (fits || !errors.Is(err, channel.ErrFull)), err == nil && !fits && !mixed:
		m.Fatalf("with %d events, %d more: %v", m.Len(), size, err)
	case err != nil:
		return
	case m.random.IntN(8) == 0:
		m.Cancel(room)
		return
	}
	end := m.Put(room, put)
	for range size {
		m.queued, m.ends[m.next], m.rank[m.next] = append(m.queued, m.next), end, m.next
		m.next++
	}
	if m.random.IntN(4) == 0 {
		for stored, _ := m.Progress(); stored < end; stored, _ = m.Progress() {
			<-m.woken
		}
	}
}

func (m *model) numbers(l channel.Lease) (numbers []int) {
	for _, e := range l.Events {
		text, _, _ := strings.Cut(string(e.Body), " ")
		n, _ := strconv.Atoi(text)
		if !slices.Equal(e.Body, body(n)) || !slices.Equal(e.Value("n"), body(n)) {
			m.Fatalf("a damaged event: %q", e)
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func (m *model) take() {
	limit := 1 + m.random.IntN(12)
	l, ok := m.Take(limit)
	for ; !ok && len(m.queued) > 0; l, ok = m.Take(limit) {
		<-m.woken // A channel that is not ready must say when it is.
	}
	got := m.numbers(l)
	if len(got) > min(limit, len(m.queued)) || ok != (len(got) > 0) || !slices.Equal(got, m.queued[:len(got)]) {
		m.Fatalf("took %v of %v", got, m.queued)
	}
	if m.queued = m.queued[len(got):]; len(got) > 1 && m.random.IntN(3) == 0 {
		head, tail := l.Split(1)
		m.leases = append(m.leases, head, tail)
	} else if ok {
		m.leases = append(m.leases, l)
	}
}

// some removes a random part of the leases.
func (m *model) some() (leases []channel.Lease, numbers []int) {
	m.random.Shuffle(len(m.leases), func(i, j int) { m.leases[i], m.leases[j] = m.leases[j], m.leases[i] })
	n := m.random.IntN(len(m.leases) + 1)
	leases, m.leases = slices.Clone(m.leases[:n]), m.leases[n:]
	for _, l := range leases {
		numbers = append(numbers, m.numbers(l)...)
	}
	return leases, numbers
}

func (m *model) commit() {
	leases, numbers := m.some()
	m.Commit(leases)
	for _, n := range numbers {
		delete(m.ends, n)
	}
}

func (m *model) rollback() {
	leases, numbers := m.some()
	m.Rollback(leases)
	m.queued = slices.SortedFunc(slices.Values(append(numbers, m.queued...)), func(a, b int) int { return m.rank[a] - m.rank[b] })
}

func (m *model) checkTotals() {
	want := len(m.queued)
	for _, l := range m.leases {
		want += len(l.Events)
	}
	if m.Len() != want {
		m.Fatalf("Len = %d, not %d", m.Len(), want)
	}
	stored, safe := m.Progress()
	for n, end := range m.ends {
		if safe > stored || !m.Limits().Durable && end <= safe {
			m.Fatalf("stored %d, safe %d, and %d, put before %d, is only in memory", stored, safe, n, end)
		}
	}
}

func TestSpans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var (
			spans channel.Spans
			in    [50]bool
		)
		for range 6 {
			start := random.Uint64N(40)
			end := start + random.Uint64N(8)
			for spans.Add(start, end); start < end; start++ {
				in[start] = true
			}
		}
		for from := range uint64(len(in)) {
			rest := in[from:]
			missing := len(slices.DeleteFunc(slices.Clone(rest), func(b bool) bool { return b }))
			if spans.Gap(from).Start != from+uint64(slices.Index(rest, false)) || spans.Missing(from, uint64(len(in))) != uint64(missing) {
				t.Fatalf("%v from %d: Gap %v, Missing %d", spans, from, spans.Gap(from), spans.Missing(from, uint64(len(in))))
			}
		}
	}
}
