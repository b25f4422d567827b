//go:build unix

package inuse_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// bothSinks runs a test for each sink, in a bubble so that it can wait for the background.
// A sink that a test never closes is one that was killed.
func bothSinks(t *testing.T, format serializer.Serializer, test func(*testing.T, *rig)) {
	for name, m := range map[string]maker{"file_roll": fileRoll(format), "hdfs": hdfsLocal(hdfs.Layout{Serializer: format})} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newRig(t, m)) })
		})
	}
}

// killed leaves one file, and returns its path.
func (r *rig) killed(transactions ...string) string {
	s := r.open()
	for _, body := range transactions {
		r.deliver(s, body)
	}
	synctest.Wait()
	return filesUnder(r.out)[0]
}

func TestAKillLeavesNoPartOfAnEventOfManyLines(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		path := r.killed("a", strings.Repeat("at some.Method\n", 1000))
		must(t, os.Truncate(path, 8192))
		r.restart()
		r.want("a\n")
	})
}

func TestALongTailOfNULsIsCut(t *testing.T) {
	bothSinks(t, avro, func(t *testing.T, r *rig) {
		path := r.killed("a")
		whole := read(path)
		appendTo(t, path, strings.Repeat("\x00", 512<<10+8)) // The marker lies across two reads.
		r.restart()
		r.want(whole)
	})
}

// Nobody calls Sync for a syslog source, so the journal alone says what can be kept.
func TestAFileThatWasNeverSyncedKeepsMostOfWhatSurvived(t *testing.T) {
	bothSinks(t, unended, func(t *testing.T, r *rig) {
		s := r.open()
		journal := r.state + "/in-use-files"
		var writes, size int64
		for shortened := false; !shortened; writes++ {
			r.deliver(s, "0123456789")
			info, err := os.Stat(journal)
			must(t, err)
			shortened = info.Size() < size
			size = info.Size()
		}
		synctest.Wait()
		const lost = 1005
		must(t, os.Truncate(filesUnder(r.out)[0], 10*writes-lost))
		r.restart()
		kept := int64(len(read(filesUnder(r.out)[0])))
		if kept%10 != 0 || kept < 10*writes-4*lost {
			t.Errorf("%d bytes of %d were kept", kept, 10*writes)
		}
	})
}

func TestAFinishedFileIsNotCutByAnOldJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fileRoll(unended))
		d := newDisk(t)
		localfile.Sync = func(file *os.File) error {
			d.mu.Lock()
			defer d.mu.Unlock()
			return d.sync(file)
		}
		s := r.open()
		r.deliver(s, "a")
		synctest.Wait()
		r.deliver(s, "b")
		r.roll(s)
		synctest.Wait()
		d.restore(r.state, d.tree(r.state).images([]damage{func(string) string { return "" }})[0])
		r.restart()
		r.want("ab")
	})
}

func TestOnlyTheVeryFileIsCut(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		path := r.killed("a")
		must(t, os.Rename(path, r.out+"/moved"))
		must(t, os.WriteFile(path, []byte("a\ntheirs"), 0o666))
		r.restart()
		r.want("a\ntheirs", "a\n")
	})
	// Writing over a file keeps its ID, as deleting it and making another often does.
	for _, format := range []serializer.Serializer{lines, unended} {
		bothSinks(t, format, func(t *testing.T, r *rig) {
			must(t, os.WriteFile(r.killed("ours"), []byte("they\nwrote"), 0o666))
			r.restart()
			r.want("they\nwrote")
		})
	}
	bothSinks(t, avro, func(t *testing.T, r *rig) {
		path := r.killed("a")
		ours := read(path)
		theirs := strings.ReplaceAll(ours, ours[len(ours)-16:], "another's marker")
		must(t, os.WriteFile(path, []byte(theirs), 0o666))
		r.restart()
		r.want(theirs)
	})
}

func TestAFileThatIsGoneIsForgotten(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		must(t, os.Remove(r.killed("a")))
		r.restart()
		r.want()
		if left := filesUnder(r.state); left != nil {
			t.Errorf("%q is left", left)
		}
	})
}

func TestTheStateFolderMayMove(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		appendTo(t, r.killed("a"), "torn")
		moved := t.TempDir() + "/moved"
		must(t, os.Rename(r.state, moved))
		r.state = moved
		r.restart()
		r.want("a\n")
	})
}

func TestCheckMendsNothing(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		appendTo(t, r.killed("a"), "torn")
		env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
		must(t, r.make(r.out).(component.Checker).Check(t.Context(), env))
		r.want("a\ntorn")
	})
}

// mistaken claims a terminator that it does not write.
type mistaken struct{ serializer.Encoder }

func (m mistaken) NewEncoder() serializer.Encoder { return m }

func (mistaken) Terminator() string { return "\n" }

func TestAFalseTerminatorIsNotTrusted(t *testing.T) {
	bothSinks(t, mistaken{unended.NewEncoder()}, func(t *testing.T, r *rig) {
		appendTo(t, r.killed("a", "b"), "torn")
		r.restart()
		r.want("ab")
	})
}

// That is what logrotate's copytruncate does.
func TestAFileThatWasEmptiedWhileOpenKeepsItsNewEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fileRoll(unended))
		s := r.open()
		r.deliver(s, "same")
		must(t, os.Truncate(filesUnder(r.out)[0], 0))
		r.deliver(s, "same", "more")
		synctest.Wait()
		r.restart()
		r.want("samemore")
	})
}

func TestFileRollNeedsNoStateFolder(t *testing.T) {
	wantOneWarning := func(r *rig) {
		if n := strings.Count(r.log.String(), "WARN"); n != 1 {
			r.t.Errorf("%d warnings:\n%s", n, &r.log)
		}
	}
	t.Run("from the start", func(t *testing.T) {
		r := newRig(t, fileRoll(unended))
		r.state += "/missing"
		s := r.open()
		r.deliver(s, "a")
		r.roll(s)
		r.deliver(s, "b")
		must(t, errors.Join(syncNow(s), s.Close(t.Context())))
		r.want("a", "b")
		wantOneWarning(r)
	})
	for _, durable := range []bool{false, true} {
		t.Run(fmt.Sprint("later, durable=", durable), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, fileRoll(unended))
				r.durable = durable
				failing := false
				localfile.Sync = func(file *os.File) error {
					if failing && strings.HasPrefix(file.Name(), r.state+"/") {
						return errBroken
					}
					return nil
				}
				s := r.open()
				r.deliver(s, "a")
				synctest.Wait()
				failing = true
				r.deliver(s, "b")
				must(t, syncNow(s))
				r.deliver(s, "c")
				must(t, syncNow(s))
				wantOneWarning(r)
				r.restart() // An outdated journal would cut the last event.
				r.want("abc")
			})
		})
	}
}

// After a kill the file is only in memory, and once it has left the journal nothing would mend it again.
func TestAMendedFileIsSynced(t *testing.T) {
	bothSinks(t, lines, func(t *testing.T, r *rig) {
		path := r.killed("a")
		appendTo(t, path, "torn")
		var synced string
		onSyncUnder(path, func() error {
			synced = read(path)
			return nil
		})
		r.restart()
		if synced != "a\n" {
			t.Errorf("%q was synced", synced)
		}
	})
}
