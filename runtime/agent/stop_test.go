package agent_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

func small(capacity int) channel.Channel {
	return memory.New(memory.Config{Capacity: capacity, TransactionCapacity: capacity})
}

// outage starts a flow whose sink is down.
func outage(t *testing.T, f *agenttest.Flow, stateDir string) *agenttest.Flow {
	t.Helper()
	f.Options.StateDir = stateDir
	f.SetDown(true)
	return f.Start(t)
}

// working starts a flow whose sink works.
func working(t *testing.T, f *agenttest.Flow, stateDir string) *agenttest.Flow {
	t.Helper()
	f.Options.StateDir = stateDir
	return f.Start(t)
}

// expectOnly stops a flow once it has delivered enough, and compares all that it has.
func expectOnly(t *testing.T, f *agenttest.Flow, want []string) {
	t.Helper()
	agenttest.Eventually(t, "the events", func() bool { return f.Count() >= len(want) })
	f.Stop()
	if got := agenttest.Bodies(f.Events()); !slices.Equal(got, want) {
		t.Fatalf("got %d events, want %d:\n%.300q\n%.300q", len(got), len(want), got, want)
	}
}

func TestAStopSavesWhatItCannotDeliver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := outage(t, new(agenttest.Flow), dir)
	f.Put(agenttest.Event("0", "h", "v"))
	f.Put(agenttest.Lines(numbers(1, 500)...)...)
	f.Abort()
	for _, path := range filesUnder(t, dir, "") {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	if stats := command(t, f.Options, nil, "channel stats"); !strings.HasPrefix(stats, "channel c1: 500 events") {
		t.Errorf("stats: %s", stats)
	}
	expectText(t, command(t, f.Options, nil, "channel verify"), "channel c1: 500 events are intact, and 0 places are damaged\n")
	if dump := command(t, f.Options, nil, "channel dump"); !strings.HasPrefix(dump, `{"channel":"c1","headers":{"h":"v"},"body":"0"}`) || strings.Count(dump, "\n") != 500 {
		t.Errorf("dump: %.200s", dump)
	}

	// They come first, also into a channel that has become smaller than they are.
	f = working(t, &agenttest.Flow{Channel: small(7)}, dir)
	f.Put(agenttest.Lines(numbers(500, 510)...)...)
	expectOnly(t, f, numbers(0, 510))
	if left := filesUnder(t, dir, ".events"); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

// socket is a source with a backlog that it can neither leave nor read again.
type socket struct {
	agenttest.Feed
	bodies []string
}

func (s *socket) Run(ctx context.Context) error {
	for part := range slices.Chunk(s.bodies, 30) {
		if _, err := s.Out.Put(context.WithoutCancel(ctx), batch(part...)); err != nil {
			return err
		}
	}
	return nil
}

func TestStopsInARowKeepTheOrderOfWhatFoundNoRoom(t *testing.T) {
	t.Parallel()
	dir, channels := t.TempDir(), t.TempDir()
	kinds := map[string]func() channel.Channel{
		"memory": func() channel.Channel { return small(100) },
		"file": func() channel.Channel {
			return file.New(file.Config{Capacity: 100, TransactionCapacity: 100, Storage: file.Storage{
				CheckpointDir: channels, DataDirs: []string{channels}, MaxFileSize: 1 << 20, FsyncPerTransaction: true,
			}})
		},
	}
	for name, newChannel := range kinds {
		t.Run(name, func(t *testing.T) {
			for stop := range 3 {
				outage(t, &agenttest.Flow{Channel: newChannel(), Source: &socket{bodies: numbers(stop*400, stop*400+400)}}, dir).Abort()
			}
			expectOnly(t, working(t, &agenttest.Flow{Channel: newChannel()}, dir), numbers(0, 1200))
		})
	}
}

func TestAStopSavesWhatAHungSinkHas(t *testing.T) {
	t.Parallel()
	dir, hung := t.TempDir(), &deaf{release: make(chan struct{})}
	defer close(hung.release)
	f := working(t, &agenttest.Flow{Sink: hung}, dir)
	f.Put(agenttest.Lines(numbers(0, 7)...)...)
	agenttest.Eventually(t, "the take", func() bool { return f.Metric("k1", "EventDrainAttemptCount") == 7 })
	f.Abort()
	f.WaitLog("did not stop in time")
	expectOnly(t, working(t, new(agenttest.Flow), dir), numbers(0, 7))
}

func TestDamageToSavedEventsCostsOnlyThoseThatItHits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := outage(t, new(agenttest.Flow), dir)
	f.Put(agenttest.Event("first"))
	f.Put(agenttest.Event("second"))
	f.Abort()
	path := filesUnder(t, dir, ".events")[0]
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(data), "first", "worst", 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	f = working(t, new(agenttest.Flow), dir)
	expectOnly(t, f, []string{"second"})
	if lost := f.Metric("c1", "EventLostCount"); lost != 1 {
		t.Errorf("EventLostCount = %d", lost)
	}
}

func TestVersion2OfTheStateFolderOpens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixtures+"state/v2")); err != nil {
		t.Fatal(err)
	}
	log := &logFile{lines: 5}
	f := working(t, &agenttest.Flow{Source: log.source()}, dir)
	expectOnly(t, f, numbers(0, 5))
	expectText(t, command(t, f.Options, nil, "channel rejected"), `{"sink":"k1","reason":"too bad","headers":{},"body":"bad 1"}
{"sink":"k1","reason":"too bad","headers":{},"body":"bad 2"}
`)
}

// logFile is numbered lines, and the position that a source has saved in them.
type logFile struct {
	lines    int
	position int
	// sparing makes its source have as few events saved as can be, as Kafka's does.
	sparing bool
}

func (l *logFile) source() *follower { return &follower{log: l, next: l.position} }

// follower is a source.Rereader of a logFile, which puts ten lines at a time.
type follower struct {
	agenttest.Feed
	log   *logFile
	next  int
	marks []source.Mark // of each put
	ends  []int         // the position after it
}

func (f *follower) ReadsAgain() bool { return true }

func (f *follower) Resume(data []byte, m source.Mark) {
	var from, to int
	if _, err := fmt.Sscan(string(data), &from, &to); err == nil && from == f.log.position {
		f.next = to
		f.note(m)
	}
}

func (f *follower) note(m source.Mark) {
	f.marks = append(f.marks, m)
	f.ends = append(f.ends, f.next)
}

func (f *follower) Run(ctx context.Context) error {
	for f.next < f.log.lines {
		end := min(f.next+10, f.log.lines)
		receipt, err := f.Out.Put(ctx, batch(numbers(f.next, end)...))
		if err != nil {
			return err
		}
		f.next = end
		f.note(receipt.Mark)
	}
	return nil
}

func (f *follower) positionAt(m source.Mark) int {
	position := f.log.position
	for i, mark := range f.marks {
		if mark <= m {
			position = f.ends[i]
		}
	}
	return position
}

func (f *follower) Bookmark(reached source.Mark) source.Bookmark {
	b := source.Bookmark{Mark: source.Everything}
	if f.log.sparing {
		b.Mark = reached
	}
	if from, to := f.positionAt(f.Out.Safe()), f.positionAt(b.Mark); from != to {
		b.Data = fmt.Appendln(nil, from, to)
	}
	return b
}

func (f *follower) Close() error {
	f.log.position = f.positionAt(f.Out.Safe())
	return nil
}

// scatter stops an agent that has delivered all of a log but the lines 15, 25 and so on.
// It returns those lines.
func scatter(t *testing.T, log *logFile, dir string) (waiting []string) {
	t.Helper()
	for n := 15; n < log.lines; n += 10 {
		waiting = append(waiting, strconv.Itoa(n))
	}
	out := &judge{verdict: func(b *sink.Batch, i int) error {
		if slices.Contains(waiting, string(b.Events[i].Body)) {
			b.Hold(i, errors.New("its bucket is stuck"))
		}
		return nil
	}}
	f := working(t, &agenttest.Flow{Source: log.source(), Sink: out}, dir)
	agenttest.Eventually(t, "the other lines", func() bool { return out.Count() == log.lines-len(waiting) })
	f.Abort()
	if log.position != 10 {
		t.Fatalf("the position is %d, with line 15 undelivered", log.position)
	}
	return waiting
}

func TestARestartRepeatsNothingHoweverScatteredTheEventsAre(t *testing.T) {
	t.Parallel()
	for _, sparing := range []bool{false, true} {
		dir, log := t.TempDir(), &logFile{lines: 100, sparing: sparing}
		waiting := scatter(t, log, dir)

		log.lines = 130
		f := outage(t, &agenttest.Flow{Source: log.source()}, dir)
		agenttest.Eventually(t, "the new lines", func() bool { return f.Metric("r1", "EventAcceptedCount") == 30 })
		f.Abort()
		if log.position != 10 {
			t.Fatalf("after a second stop the position is %d", log.position)
		}

		expectOnly(t, working(t, &agenttest.Flow{Source: log.source()}, dir), append(waiting, numbers(100, 130)...))
		if log.position != 130 || len(filesUnder(t, dir, "bookmark.json")) > 0 {
			t.Errorf("at the end the position is %d, with the files %v", log.position, filesUnder(t, dir, ""))
		}
	}
}

func TestASourceReadsAgainIfItsSavedEventsAreGone(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), &logFile{lines: 100}
	scatter(t, log, dir)
	if err := os.Remove(filesUnder(t, dir, ".events")[0]); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, working(t, &agenttest.Flow{Source: log.source()}, dir), numbers(10, 100))
}

func TestASparingSourceHasNothingSavedInAPlainOutage(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), &logFile{lines: 100, sparing: true}
	f := outage(t, &agenttest.Flow{Source: log.source()}, dir)
	agenttest.Eventually(t, "the lines", func() bool { return f.Channel.Len() == 100 })
	f.Abort()
	if files := filesUnder(t, dir, ".events"); len(files) > 0 {
		t.Errorf("it left %v", files)
	}
	expectOnly(t, working(t, &agenttest.Flow{Source: log.source()}, dir), numbers(0, 100))
}

func TestWithNoStateFolderASourceThatReadsAgainLosesNothing(t *testing.T) {
	t.Parallel()
	nowhere, log := filepath.Join(os.DevNull, "state"), &logFile{lines: 100}
	scatter(t, log, nowhere) // That fails the test if the stop reports a loss.
	expectOnly(t, working(t, &agenttest.Flow{Source: log.source()}, nowhere), numbers(10, 100))
}

func TestADrainDeliversSavedEventsAndMovesThePosition(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), &logFile{lines: 100}
	waiting := scatter(t, log, dir)
	log.lines = 200
	expectOnly(t, working(t, &agenttest.Flow{Source: log.source(), Options: agent.Options{NoSources: true}}, dir), waiting)
	if log.position != 100 {
		t.Errorf("the position is %d", log.position)
	}
}

func TestAReplayThatAStopSavesComesOnce(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	dir, out := t.TempDir(), picky(&mended)
	f := working(t, &agenttest.Flow{Sink: out}, dir)
	f.Put(agenttest.Event("bad"))
	f.Drained()
	mended.Store(true)
	out.SetDown(true)
	command(t, f.Options, nil, "channel replay")
	f.WaitLog("replaying")
	f.Abort()
	f = working(t, new(agenttest.Flow), dir)
	expectOnly(t, f, []string{"bad"})
	if left := filesUnder(t, dir, ".events"); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

// unsynced is a sink whose syncs the test answers.
type unsynced struct {
	agenttest.Capture
	answers chan error
}

func (u *unsynced) Sync() error { return <-u.answers }

func TestASourceForgetsOnlyWhatIsSynced(t *testing.T) {
	r, out := newRig(t), &unsynced{answers: make(chan error)}
	r.through(out)
	defer close(out.answers)
	tracker := r.Out.(source.Tracker)
	deliver := func(body string) source.Mark {
		mark := r.put(body)
		agenttest.Eventually(t, "its delivery", func() bool { return tracker.Delivered() == mark })
		return mark
	}

	first := deliver("1")
	select {
	case out.answers <- nil:
		t.Fatal("a sync that no source asked for")
	case <-time.After(20 * time.Millisecond):
	}
	if r.Out.Safe() >= first {
		t.Fatal("safe before the sync")
	}
	out.answers <- nil
	agenttest.Eventually(t, "safety", func() bool { return r.Out.Safe() == first })

	// A later sync that works says nothing of the pages that the failed one dropped.
	for _, answer := range []error{errors.New("the disk is dying"), nil} {
		deliver("2")
		go func() { out.answers <- answer }()
		tracker.Sync()
	}
	if safe, stuck := r.Out.Safe(), r.Status().Stuck; safe != first || len(stuck) != 1 || !strings.Contains(stuck[0], "the disk is dying") {
		t.Errorf("after a failed sync, Safe = %d and Stuck = %q", safe, stuck)
	}
}

func TestARefusedBatchSetsNothingAside(t *testing.T) {
	r := newRig(t)
	s := r.source()
	route := s.Route(r.queue("c", 1))
	s.Select(func(e *event.Draft) *agent.Route {
		if string(e.Body) == "bad" {
			e.Reject(errors.New("too bad"))
		}
		return route
	})
	r.start()
	r.put("fills it")
	if _, err := r.Out.Offer(t.Context(), batch("bad", "good")); !errors.Is(err, source.ErrFull) {
		t.Fatalf("Offer = %v", err)
	}
	if n := agenttest.Metric(t, r.Agent, "r1", "EventSetAsideCount"); n != 0 {
		t.Errorf("%d were set aside, and the sender will send them again", n)
	}
}
