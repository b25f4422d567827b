package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// home is a folder of the disk in memory. Flume's files are looked for on the real one.
const home = "/no-such-folder/channel"

func options(fsys disk.FS, root string) Options {
	return Options{
		FS: fsys, CheckpointDir: root + "/checkpoint", DataDirs: []string{root + "/data1", root + "/data2"},
		Limits: channel.Limits{Capacity: 1_000_000, TransactionCapacity: 1000}, MaxFileSize: 1000,
		FlumeHolder: func([]string) (int, bool) { return 0, false },
	}
}

// rig is an open journal whose events are numbered.
type rig struct {
	*Journal
	t   testing.TB
	log agenttest.Log
}

func tryOpen(t testing.TB, o Options) (*rig, error) {
	r := &rig{Journal: New(o), t: t}
	if err := r.Locate(nil); err != nil {
		return nil, err
	}
	env := component.NewEnv(component.Channel, "c1", r.log.Logger(), nil)
	return r, r.Open(channel.Env{Env: env, Wake: func() {}, Consumed: true})
}

func open(t testing.TB, o Options) *rig {
	t.Helper()
	r, err := tryOpen(t, o)
	if err != nil {
		t.Fatalf("open: %v", err)
	}
	return r
}

func (r *rig) close() {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Fatalf("close: %v", err)
	}
}

func numbered(id int) event.Event {
	body := fmt.Sprintf("%d:%s", id, strings.Repeat("xyz", id%20))
	if id%3 == 0 {
		return agenttest.Event(body)
	}
	return agenttest.Event(body, "id", strconv.Itoa(id), "empty", "")
}

func ids(from, to int) (all []int) {
	for id := from; id < to; id++ {
		all = append(all, id)
	}
	return all
}

// offer puts some ids as one batch, if there is room.
func (r *rig) offer(from, to int) (end uint64, err error) {
	b := event.Of()
	for id := from; id < to; id++ {
		b.Events = append(b.Events, numbered(id))
	}
	put := channel.NewLease(b.Events, b)
	room, err := r.Reserve(put, 0)
	if err != nil {
		return 0, err
	}
	return r.Put(room, put), nil
}

// put puts ids in batches of a size, and waits until each is stored.
func (r *rig) put(from, to, size int) {
	r.t.Helper()
	for ; from < to; from += size {
		var end uint64
		spin(r.t, "room", func() bool {
			var err error
			end, err = r.offer(from, min(from+size, to))
			return err == nil
		})
		spin(r.t, "a sync", func() bool {
			stored, _ := r.Progress()
			return stored >= end
		})
	}
}

// spin is agenttest.Eventually for what takes microseconds.
func spin(t testing.TB, what string, done func() bool) {
	t.Helper()
	for range 2000 {
		if done() {
			return
		}
		runtime.Gosched()
	}
	agenttest.Eventually(t, what, done)
}

// idsOf fails the test on an event that nobody put.
func idsOf(t testing.TB, events []event.Event) (all []int) {
	t.Helper()
	for _, e := range events {
		number, _, _ := strings.Cut(string(e.Body), ":")
		id, err := strconv.Atoi(number)
		if err != nil || e.String() != numbered(id).String() {
			t.Fatalf("a damaged event: %q", e)
		}
		all = append(all, id)
	}
	return all
}

// deliver takes and commits up to n events, or all there are.
func (r *rig) deliver(n int) (got []int) {
	r.t.Helper()
	for len(got) < n {
		var (
			lease channel.Lease
			ok    bool
		)
		spin(r.t, "an event", func() bool {
			lease, ok = r.Take(n - len(got))
			return ok || r.Len() == 0
		})
		if !ok {
			break
		}
		got = append(got, idsOf(r.t, lease.Events)...)
		r.Commit([]channel.Lease{lease})
	}
	return got
}

func (r *rig) drain() []int { return r.deliver(1 << 30) }

func (r *rig) expect(got, want []int) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Fatalf("got %v\nwant %v\nlog:\n%s", got, want, &r.log)
	}
}

func (r *rig) expectLog(text string) {
	r.t.Helper()
	if !strings.Contains(r.log.String(), text) {
		r.t.Fatalf("the log lacks %q:\n%s", text, &r.log)
	}
}

func (r *rig) expectNoDamage() {
	r.t.Helper()
	if strings.Contains(r.log.String(), "msg=damage") {
		r.t.Fatalf("damage was reported:\n%s", &r.log)
	}
}

func segmentPaths(t testing.TB, o Options) (paths []string) {
	t.Helper()
	var all []*segment
	for _, dir := range o.DataDirs {
		found, err := listSegments(o.FS, dir)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, found...)
	}
	for _, s := range sortSegments(all) {
		paths = append(paths, s.path)
	}
	return paths
}

func edit(t testing.TB, fsys disk.FS, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := disk.ReadFile(fsys, path)
	if err == nil {
		err = disk.WriteFile(fsys, path, change(data))
	}
	must(t, err)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(name string) string {
	return filepath.Join("..", "..", "..", "..", "test", "fixtures", name)
}

func copyFixture(t testing.TB, name string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture(name))))
	return dir
}
