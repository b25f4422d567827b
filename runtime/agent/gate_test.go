package agent_test

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/file"
)

// counting is a sink that counts its flushes.
type counting struct {
	agenttest.Capture
	flushes atomic.Int64
}

func (c *counting) Flush(ctx context.Context) error {
	c.flushes.Add(1)
	return c.Capture.Flush(ctx)
}

// trickle puts an event every 10 ms, and fails the test if one takes over a second.
func trickle(t *testing.T, f *agenttest.Flow, out *counting, events int) {
	t.Helper()
	before := out.Count()
	for n := range events {
		f.Put(agenttest.Event("tick"))
		time.Sleep(10 * time.Millisecond)
		if waiting := before + n + 1 - out.Count(); waiting > 100 {
			t.Fatalf("%d events are waiting", waiting)
		}
	}
}

// The clock in these tests is synctest's.
func TestATrickleIsGathered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := new(counting)
		f := (&agenttest.Flow{Sink: out, Options: agent.Options{MaxDelay: time.Second}}).Start(t)
		expectAtOnce := func(what string, total int) {
			t.Helper()
			synctest.Wait()
			if out.Count() != total {
				t.Fatalf("%s: %d of %d are delivered", what, out.Count(), total)
			}
		}

		trickle(t, f, out, 2000)
		if n := out.flushes.Load(); n > 30 {
			t.Errorf("%d flushes in 20 seconds", n)
		}
		time.Sleep(time.Second)
		f.Put(agenttest.Event("lone"))
		expectAtOnce("after a quiet spell", 2001)

		trickle(t, f, out, 200)
		f.Put(agenttest.Lines(numbers(0, 3000)...)...)
		expectAtOnce("as the channel fills", 5201)

		trickle(t, f, out, 200)
		f.Out.Safe()
		expectAtOnce("when a source asks", 5401)

		trickle(t, f, out, 200)
		began := time.Now()
		f.Stop()
		if took := time.Since(began); took > 0 || out.Count() != 5601 {
			t.Errorf("a stop took %v, and %d are delivered", took, out.Count())
		}
		time.Sleep(time.Minute) // for the stop's own timers
	})
}

func TestAFileChannelWritesAtOnceWhatItGathers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	newChannel := func(dir string) file.Config {
		return file.Config{Capacity: 10000, TransactionCapacity: 100, Storage: file.Storage{
			CheckpointDir: dir, DataDirs: []string{dir}, MaxFileSize: 1 << 20, FsyncPerTransaction: true,
		}}
	}
	f := (&agenttest.Flow{Channel: file.New(newChannel(dir)), Options: agent.Options{MaxDelay: time.Hour}}).Start(t)
	// Each sender that awaits its answer gets it, though the rests grow to an hour.
	for range 20 {
		mark, err := f.Out.Offer(t.Context(), batch("answered"))
		if err == nil {
			err = f.Out.WaitStored(t.Context(), mark)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	f.Take(20)
	f.Drained()

	for _, body := range []string{"gathered 1", "gathered 2"} {
		f.Put(agenttest.Event(body))
		agenttest.Eventually(t, "its record", func() bool {
			data, _ := os.ReadFile(filesUnder(t, dir, ".log")[0])
			return strings.Contains(string(data), body)
		})
	}
	if f.Count() > 0 {
		t.Fatal("they were not gathered")
	}
	// A copy is what a kill would leave.
	killed := t.TempDir()
	if err := os.CopyFS(killed, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	next := (&agenttest.Flow{Channel: file.New(newChannel(killed))}).Start(t)
	next.Drained()
	if got := strings.Join(agenttest.Bodies(next.Events()), ", "); !strings.HasSuffix(got, "gathered 1, gathered 2") {
		t.Errorf("after a kill it has %q", got)
	}
}
