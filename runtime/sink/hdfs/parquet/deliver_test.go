package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs/datastream"
)

func TestNothingShowsUntilAFileEnds(t *testing.T) {
	r := newRig(t)
	r.config.EmptyInUseSuffix = true
	s := r.open()
	r.write(s, keyed("a1 b1 a2")...)
	if files := filesIn(r.out); len(files) > 0 {
		t.Errorf("a reader sees %q", files)
	}
	r.close(s)
	r.holds("a1", "a2", "b1")
}

func TestEventsThatAreSetAside(t *testing.T) {
	r := newRig(t)
	r.config.FileType = fileType(Column{Name: "body", Type: "int"}, Column{Name: "headers"})
	s := r.open()
	b := r.write(s, agenttest.Event("x", "key", "a"), agenttest.Event("1", "key", strings.Repeat("long", 100)),
		agenttest.Event("2", "key", "b", "latin", "\xe9"), agenttest.Event("3", "key", "a"))
	for i := range b.Events {
		if fate, _ := b.Fate(i); (fate == sink.Rejected) != (i < 3) {
			t.Errorf("event %d has the fate %d", i, fate)
		}
	}
	r.close(s)
	r.holds("3|key|a")
}

// inverse stands for a channel's cipher.
type inverse struct{}

func (inverse) Seal(dst, plain []byte) []byte {
	for _, b := range plain {
		dst = append(dst, ^b)
	}
	return dst
}

func (c inverse) Unseal(dst, sealed []byte) ([]byte, error) { return c.Seal(dst, sealed), nil }

// notes is a channel that keeps the note of the last commit.
type notes struct{ last []byte }

func (n *notes) LastNote() []byte            { return n.last }
func (n *notes) StoreNote(note []byte) error { n.last = note; return nil }
func (n *notes) Sync() error                 { return nil }

func TestACrashKeepsExactlyWhatWasCommitted(t *testing.T) {
	for _, sealed := range []bool{false, true} {
		r, channel := newRig(t), &notes{}
		r.config.RollCount = 3
		r.env.Durable, r.env.Commits = true, channel
		if sealed {
			r.env.Cipher = inverse{}
		}
		s := r.open()
		r.write(s, keyed("a1-secret a2")...)
		channel.last = s.(sink.Committer).AppendNote(nil)
		s.(sink.Committer).Committed()
		r.write(s, keyed("a3 a4 b1")...)

		readable := false
		for _, path := range filesIn(r.state) {
			content, err := os.ReadFile(path)
			must(t, err)
			readable = readable || bytes.Contains(content, []byte("secret"))
		}
		if readable == sealed {
			t.Errorf("sealed is %v, and so is whether the state folder shows an event", sealed)
		}

		// The file keeps the columns with which it was begun.
		r.config.FileType = fileType(Column{Name: "other", Type: "long"}, Column{Name: "headers"})
		r.close(r.open())
		r.holds("a1-secret", "a2")
	}
}

func TestAnEditOfTheFileTypeLosesNothing(t *testing.T) {
	r := newRig(t)
	columns := r.config.FileType
	lines := datastream.New(datastream.Config{Serializer: text.New(text.Config{AppendNewline: true})})
	r.write(r.open(), keyed("a1")...)
	r.config.FileType = lines
	r.write(r.open(), keyed("b1")...)
	r.config.FileType = columns
	r.close(r.open())

	texts := filesIn(r.out + "/b")
	content, err := os.ReadFile(texts[0])
	if err != nil || string(content) != "b1\n" || strings.HasSuffix(texts[0], ".tmp") {
		t.Errorf("%s has %q (%v)", texts[0], content, err)
	}
	must(t, os.Remove(texts[0]))
	r.holds("a1")
}

// dying is a destination whose calls fail from some point on. The first that fails has its effect.
type dying struct {
	filesystem.Local
	callsLeft *atomic.Int64
}

var errDead = errors.New("the destination is dead")

func newDying(calls int64) dying {
	d := dying{Local: filesystem.NewLocal(false), callsLeft: new(atomic.Int64)}
	d.callsLeft.Store(calls)
	return d
}

func (d dying) Open(sink.Env, filesystem.URL, time.Duration) (filesystem.FS, error) { return d, nil }

func (d dying) call(do func() error) error {
	left := d.callsLeft.Add(-1)
	if left < -1 {
		return errDead
	}
	err := do()
	if left == -1 {
		return fmt.Errorf("%w: %w", filesystem.ErrUncertain, errDead)
	}
	return err
}

func (d dying) Create(ctx context.Context, name string) (filesystem.File, error) {
	var file filesystem.File
	err := d.call(func() (err error) {
		file, err = d.Local.Create(ctx, name)
		return err
	})
	return dyingFile{file, d}, err
}

func (d dying) Rename(ctx context.Context, from, to string) error {
	return d.call(func() error { return d.Local.Rename(ctx, from, to) })
}

func (d dying) Remove(ctx context.Context, name string) error {
	return d.call(func() error { return d.Local.Remove(ctx, name) })
}

type dyingFile struct {
	filesystem.File
	fs dying
}

func (f dyingFile) Write(ctx context.Context, p []byte) error {
	return f.fs.call(func() error { return f.File.Write(ctx, p) })
}

func (f dyingFile) Close(ctx context.Context) error {
	return f.fs.call(func() error { return f.File.Close(ctx) })
}

// closeOnceDead gives up the stop when the destination has died.
func closeOnceDead(t *testing.T, s sink.Sink, d dying) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && d.callsLeft.Load() >= 0 {
			component.Sleep(ctx, time.Millisecond)
		}
		cancel()
	}()
	return s.Close(ctx)
}

func TestADeliveryMayEndAtAnyCall(t *testing.T) {
	for calls := int64(0); ; calls++ {
		r, destination := newRig(t), newDying(calls)
		working := r.config.FileSystem
		r.config.FileSystem = destination
		s := r.open()
		b := &sink.Batch{Events: keyed("a1 a2")}
		must(t, s.Write(t.Context(), b))
		var want []string
		if s.Flush(t.Context()) == nil && b.Uniform() {
			want = []string{"a1", "a2"}
		}
		unfinished := closeOnceDead(t, s, destination)

		// A reader takes what has its last name, so that a second delivery would find the name free.
		finished, _ := filepath.Glob(r.out + "/a/*.parquet")
		for _, path := range finished {
			must(t, os.Rename(path, r.out+"/taken.parquet"))
		}
		r.config.FileSystem = working
		r.close(r.open())
		r.holds(want...)
		if unfinished == nil && want != nil {
			return
		}
	}
}

func TestEventsWaitInTheChannelWhileAFileCannotBeDelivered(t *testing.T) {
	r := newRig(t)
	r.config.RollInterval = time.Hour
	s := r.open()
	r.write(s, keyed("a1")...)
	must(t, errors.Join(os.Remove(r.out+"/a"), os.WriteFile(r.out+"/a", nil, 0o666)))
	must(t, s.(sink.Ticker).Tick(t.Context(), time.Now().Add(2*time.Hour)))
	want := []string{"a1"}
	agenttest.Eventually(t, "a refusal", func() bool {
		want = append(want, "b1")
		fate, reason := r.write(s, keyed("a2 b1")...).Fate(0)
		return fate == sink.Held && strings.Contains(reason.Error(), "not delivered yet")
	})
	must(t, os.Remove(r.out+"/a"))
	r.close(s)
	r.holds(want...)
}

func TestNoFileIsReplaced(t *testing.T) {
	r := newRig(t)
	s := r.open()
	r.write(s, keyed("a1")...)
	journal, err := os.ReadFile(r.state + "/in-use-files")
	must(t, err)
	_, name, _ := strings.Cut(string(journal), `"`+scheme)
	name, _, _ = strings.Cut(name, `.tmp"`)
	must(t, os.WriteFile(name, []byte("theirs"), 0o666))
	r.close(s)
	content, err := os.ReadFile(name)
	if string(content) != "theirs" {
		t.Errorf("their file has %q (%v)", content, err)
	}
	must(t, os.Remove(name))
	r.holds("a1")
}

func TestTheDraftIsTheAgentsOwnFile(t *testing.T) {
	r := newRig(t)
	must(t, os.Mkdir(r.out+"/a", 0o777))
	s := r.open()
	if draft := draftName(scheme+r.out+"/a/f.1709600825678.parquet.tmp", "TOKEN"); !s.(component.FileOwner).OwnsFile(draft, nil) {
		t.Errorf("a source could read %s", draft)
	}
	r.close(s)
}

func TestOpenBucketsKeepNoEventsInMemory(t *testing.T) {
	const buckets, bodySize = 100, 100 << 10
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	r := newRig(t)
	r.config.FileType = fileType(Column{Name: "v", Path: "v"})
	s := r.open()
	before := live()
	for i := range buckets {
		r.write(s, agenttest.Event(fmt.Sprintf(`{"v":"%0*d"}`, bodySize, i), "key", fmt.Sprint(i)))
	}
	if each := (live() - before) / buckets; each > 10<<10 {
		t.Errorf("an open bucket takes %d bytes", each)
	}
	r.close(s)
}
