//go:build unix

package inuse_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/serializer"
)

var errBroken = errors.New("the disk is broken")

// onSyncUnder has each sync under a folder call do.
func onSyncUnder(folder string, do func() error) {
	localfile.Sync = func(file *os.File) error {
		if strings.HasPrefix(file.Name(), folder) {
			return do()
		}
		return nil
	}
}

// If the sink waited, the bubble would report a deadlock.
func TestNeitherWritesNorRollsWaitForASync(t *testing.T) {
	bothSinks(t, unended, func(t *testing.T, r *rig) {
		s := r.open()
		release := make(chan struct{})
		onSyncUnder(r.out, func() error {
			<-release
			return nil
		})
		r.deliver(s, "a")
		r.roll(s)
		r.deliver(s, "b")
		synctest.Wait()
		if !strings.Contains(read(r.state+"/in-use-files"), "open 1") || strings.Contains(read(r.state+"/in-use-files"), "done 1") {
			t.Error("the file left the journal before it was synced")
		}
		close(release)
		synctest.Wait()

		for _, folder := range []string{r.out, r.state} {
			release = make(chan struct{})
			onSyncUnder(folder, func() error {
				<-release
				return nil
			})
			result := make(chan error)
			go func() { result <- syncNow(s) }()
			synctest.Wait()
			r.deliver(s, "c")
			release <- struct{}{} // So Sync is still running.
			close(release)
			must(t, <-result)
		}
		must(t, s.Close(t.Context()))
		r.want("a", "bcc")
	})
}

func TestOnlySoManyFilesWaitForTheirSync(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		const files = 100
		s := r.open()
		release := make(chan struct{})
		onSyncUnder(r.out, func() error {
			<-release
			return nil
		})
		go func() {
			for range files {
				r.deliver(s, "a")
				r.roll(s)
			}
		}()
		synctest.Wait()
		if len(filesUnder(r.out)) == files {
			t.Error("the sink never waited")
		}
		close(release)
		synctest.Wait()
		must(t, s.Close(t.Context()))
		if n := len(filesUnder(r.out)); n != files {
			t.Errorf("%d files", n)
		}
	})
}

func TestWhatIsSynced(t *testing.T) {
	count := func(format serializer.Serializer, durable bool, want int64) {
		bothSinks(t, format, func(t *testing.T, r *rig) {
			r.durable = durable
			s := r.open()
			r.deliver(s, "a")
			must(t, syncNow(s))
			synctest.Wait()
			var syncs atomic.Int64
			onSyncUnder("", func() error {
				syncs.Add(1)
				return nil
			})
			r.deliver(s, "b")
			if !durable && syncs.Load() > 0 {
				t.Error("Flush synced behind a memory channel")
			}
			must(t, errors.Join(syncNow(s), syncNow(s)))
			if syncs.Load() != want {
				t.Errorf("durable=%v: %d syncs, want %d", durable, syncs.Load(), want)
			}
			must(t, s.Close(t.Context()))
		})
	}
	for _, durable := range []bool{false, true} {
		count(lines, durable, 1)
		count(avro, durable, 1)
		count(unended, durable, 2) // the journal too
	}
}

func TestAFileThatItsLastFlushSyncedIsNotSyncedAgain(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		r.durable = true
		s := r.open()
		r.deliver(s, "a")
		onSyncUnder(filesUnder(r.out)[0], func() error {
			t.Error("it was synced at its close")
			return nil
		})
		must(t, s.Close(t.Context()))
	})
}

// failOnce fails the next sync of the output. Linux, too, reports a lost write only once.
func (r *rig) failOnce() {
	var failed atomic.Bool
	onSyncUnder(r.out, func() error {
		if failed.Swap(true) {
			return nil
		}
		return errBroken
	})
}

func TestSyncReportsAFailureInTheBackground(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		s := r.open()
		r.failOnce()
		r.deliver(s, "a")
		r.roll(s)
		must(t, s.Close(t.Context()))
		if err := syncNow(s); !errors.Is(err, errBroken) {
			t.Errorf("Sync returned %v", err)
		}
		must(t, syncNow(s))
		r.want("a\n")
	})
}

func TestAFileWhoseSyncFailedTakesNoMoreEvents(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		s := r.open()
		r.failOnce()
		r.deliver(s, "a")
		for range 2 {
			if err := syncNow(s); !errors.Is(err, errBroken) {
				t.Errorf("Sync returned %v", err)
			}
		}
		if err := r.try(s, "b"); !errors.Is(err, errBroken) {
			t.Errorf("Flush returned %v", err)
		}
		r.deliver(s, "b")
		must(t, s.Close(t.Context()))
		r.want("a\n", "b\n")
	})
}

func TestAFileSystemWithoutSyncs(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EINVAL, syscall.ENOTSUP, syscall.ENOSYS} {
		bothSinks(t, lines, func(t *testing.T, r *rig) {
			onSyncUnder(r.out, func() error { return &fs.PathError{Op: "sync", Err: errno} })
			appendTo(t, r.killed("a"), "torn")
			s := r.open()
			r.deliver(s, "b")
			must(t, errors.Join(syncNow(s), s.Close(t.Context()), syncNow(s)))
			r.want("a\n", "b\n")
			if strings.Contains(r.log.String(), "WARN") {
				t.Error(&r.log)
			}
		})
	}
}
