//go:build unix

package inuse_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/codec/gzip"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	rollnames "github.com/flumec/flumec/runtime/sink/fileroll/sequence"
	"github.com/flumec/flumec/runtime/sink/hdfs"
	"github.com/flumec/flumec/runtime/sink/hdfs/local"
)

// With these, a file ends by the clock before the channel would sync by itself.
const (
	batchPause = 200 * time.Millisecond
	rollEvery  = 500 * time.Millisecond
)

// eventsPerFile makes files end in the middle of a batch.
const eventsPerFile = 11

func rolling(format serializer.Serializer) maker {
	return func(out string) sink.Sink {
		return fileroll.New(fileroll.Config{Directory: out + "/a", Serializer: format, RollInterval: rollEvery, PathManager: rollnames.New(rollnames.Config{})})
	}
}

// counting also rolls within transactions.
func counting(files hdfs.FileSystem, format hdfs.FileType) maker {
	return func(out string) sink.Sink {
		return hdfs.New(hdfs.Config{
			Path: escape.Text(out + "/b"), FileSystem: files, FileType: format,
			FilePrefix: escape.Text("f"), InUseSuffix: ".tmp", MaxOpenFiles: 10, RollCount: eventsPerFile, RollInterval: rollEvery,
		})
	}
}

// opaque has files whose bytes the journal does not know, as HDFS and an encrypted spool do.
type opaque struct{ filesystem.Local }

func (o opaque) Open(sink.Env, filesystem.URL, time.Duration) (filesystem.FS, error) { return o, nil }

func (o opaque) Create(ctx context.Context, name string) (filesystem.File, error) {
	file, err := o.Local.Create(ctx, name)
	return struct{ filesystem.File }{file}, err
}

// fewPerFile asks for a new file after every few events, as Avro's serializer does for a new schema.
type fewPerFile struct{ serializer.Serializer }

func (f fewPerFile) NewEncoder() serializer.Encoder {
	return &limitedEncoder{Encoder: f.Serializer.NewEncoder(), left: eventsPerFile}
}

type limitedEncoder struct {
	serializer.Encoder
	left int
}

func (l *limitedEncoder) Append(dst []byte, e *event.Event) ([]byte, error) {
	if l.left == 0 {
		return dst, serializer.ErrNewFile
	}
	l.left--
	return l.Encoder.Append(dst, e)
}

var (
	hdfsText = counting(local.New(local.Config{}), hdfs.Layout{Serializer: lines})
	paths    = map[string][]maker{
		"file_roll":              {rolling(lines)},
		"file_roll, small files": {rolling(fewPerFile{unended})},
		"hdfs":                   {hdfsText},
		"hdfs gzip":              {counting(local.New(local.Config{}), compressed(gzip.New(gzip.Config{})))},
		"hdfs remote":            {counting(opaque{}, hdfs.Layout{Serializer: lines})},
		"two sinks":              {rolling(lines), hdfsText},
	}
)

func forEachPath(t *testing.T, names []string, test func(t *testing.T, p *wholePath)) {
	for name, sinks := range paths {
		if names == nil || slices.Contains(names, name) {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, newWholePath(t, sinks...)) })
			})
		}
	}
}

func TestEachEventArrivesOnceThroughACrashAtAnyOperation(t *testing.T) {
	forEachPath(t, nil, func(t *testing.T, p *wholePath) {
		instants := p.watch(func() { p.run(batchPause) })
		must(t, p.audit())
		must(t, p.crashAtEach(instants))
	})
}

// The test above is worth something only if it notices a step that is missing.
func TestCrashesFindAMissingStep(t *testing.T) {
	for _, missing := range []step{theClaim, theNote, theSync} {
		t.Run(string(missing), func(t *testing.T) {
			forEachPath(t, []string{"file_roll, small files", "hdfs"}, func(t *testing.T, p *wholePath) {
				p.without = missing
				err := p.crashAtEach(p.watch(func() { p.run(batchPause) }))
				if !errors.Is(err, errRepeated) {
					t.Errorf("got %v, want a repeat", err)
				}
			})
		})
	}
}

func TestACrashWhileRecoveringFromAKill(t *testing.T) {
	forEachPath(t, []string{"file_roll, small files", "hdfs gzip"}, func(t *testing.T, p *wholePath) {
		// Before a sync of the output, a file has events that are not committed.
		instants := slices.DeleteFunc(p.watch(func() { p.run(batchPause) }), func(at instant) bool {
			return !strings.HasPrefix(at.name, "sync "+p.out)
		})
		p.restore(instants[len(instants)/2], kill, nil)
		must(t, p.crashAtEach(p.watch(func() { p.run(0) })))
	})
}

func TestEachSyncOfTheOutputFailsInTurn(t *testing.T) {
	forEachPath(t, nil, func(t *testing.T, p *wholePath) {
		for failing := int64(1); ; failing++ {
			p.channel = disktest.New()
			p.files.restore(p.out, nil)
			var syncs atomic.Int64
			localfile.Sync = func(file *os.File) error {
				if !strings.HasPrefix(file.Name(), p.out) {
					return nil
				}
				count := syncs.Add(1)
				if count == failing {
					return syscall.EIO
				}
				return nil
			}
			p.run(batchPause)
			if syncs.Load() < failing {
				return
			}
			p.run(0) // It finishes a file whose last sync failed.
			if err := p.audit(); err != nil {
				t.Fatalf("sync %d failed: %v", failing, err)
			}
		}
	})
}

// stuck hangs after its second flush, until it is released.
type stuck struct {
	fileSink
	flushes *int
	release <-chan struct{}
}

func (s stuck) Flush(ctx context.Context) error {
	err := s.fileSink.Flush(ctx)
	*s.flushes++
	if *s.flushes == 2 {
		<-s.release
	}
	return err
}

func TestAStopThatAbandonsATransactionRepeatsNothing(t *testing.T) {
	forEachPath(t, []string{"file_roll, small files", "hdfs", "hdfs remote"}, func(t *testing.T, p *wholePath) {
		healthy := p.sinks[0]
		release := make(chan struct{})
		p.sinks = []maker{func(out string) sink.Sink { return stuck{healthy(out).(fileSink), new(int), release} }}
		a, feed := p.start()
		for first := 0; first < pathEvents; first += pathBatch {
			p.put(feed, first)
			time.Sleep(batchPause)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		must(t, a.Stop(ctx))
		close(release)
		time.Sleep(time.Minute)

		p.sinks = []maker{healthy}
		p.run(0)
		must(t, p.audit())
	})
}

func TestNotesCostAtMostOneSyncForEachFile(t *testing.T) {
	for name, sinks := range paths {
		t.Run(name, func(t *testing.T) {
			without, _ := countSyncs(t, sinks[0], false)
			with, files := countSyncs(t, sinks[0], true)
			allowed := files
			if name == "hdfs gzip" {
				// Its journal is synced at each commit anyway, so the sync of a new entry replaces none.
				allowed += countedTransactions
			}
			if with > without+allowed {
				t.Errorf("%d files took %d syncs with notes, and %d without", files, with, without)
			}
		})
	}
}

// countedCommits counts the syncs that a channel would make.
type countedCommits struct {
	sink.Commits
	unsynced atomic.Bool
	syncs    *atomic.Int64
}

func (*countedCommits) LastNote() []byte       { return nil }
func (*countedCommits) StoreNote([]byte) error { return nil }

func (c *countedCommits) Sync() error {
	wasUnsynced := c.unsynced.Swap(false)
	if wasUnsynced {
		c.syncs.Add(1)
	}
	return nil
}

const countedTransactions = 6

func countSyncs(t *testing.T, m maker, notes bool) (syncs, files int) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, m)
		r.durable = true
		var count atomic.Int64
		commits := &countedCommits{syncs: &count}
		if notes {
			r.commits = commits
		}
		localfile.Sync = func(*os.File) error {
			count.Add(1)
			return nil
		}
		s := r.open().(fileSink)
		for i := range countedTransactions {
			r.deliver(s, slices.Repeat([]string{fmt.Sprint(i)}, 5+10*i)...)
			commits.unsynced.Store(true)
			s.Committed()
			synctest.Wait()
		}
		must(t, s.Close(t.Context()))
		syncs, files = int(count.Load()), len(filesUnder(r.out))
	})
	return syncs, files
}

// keptNote is a channel's note. It calls onSync just before a file is finished.
type keptNote struct {
	note   []byte
	onSync func()
}

func (k *keptNote) LastNote() []byte { return k.note }

func (k *keptNote) StoreNote(note []byte) error {
	k.note = note
	return nil
}

func (k *keptNote) Sync() error {
	k.onSync()
	return nil
}

// withEnd is a format that puts a line last.
type withEnd struct {
	serializer.Serializer
	serializer.Encoder
}

func (w withEnd) NewEncoder() serializer.Encoder { return withEnd{Encoder: w.Serializer.NewEncoder()} }

func (withEnd) Exchange(dst []byte, _ func(int, error)) ([]byte, error) { return dst, nil }
func (withEnd) End(dst []byte) ([]byte, error)                          { return append(dst, "end\n"...), nil }

func TestTheEndOfAFormatIsNotCutFromAFinishedFile(t *testing.T) {
	r := newRig(t, rolling(withEnd{Serializer: lines}))
	path := r.state + "/in-use-files"
	var journal string
	commits := &keptNote{onSync: func() { journal = read(path) }}
	r.durable, r.commits = true, commits
	s := r.open().(fileSink)
	r.deliver(s, "a")
	commits.note = s.AppendNote(nil)
	s.Committed()
	must(t, s.Close(t.Context()))

	// A power cut has taken the line that says that the file is finished.
	must(t, os.WriteFile(path, []byte(journal), 0o600))
	r.restart()
	r.want("a\nend\n")
}

// The agent ends a transaction by the time that its writes take, so they must not be put off.
func TestManySmallFilesAreWrittenBeforeTheFlush(t *testing.T) {
	r := newRig(t, hdfsText)
	r.durable, r.commits = true, &keptNote{onSync: func() {}}
	s := r.open().(fileSink)
	const files = 70
	must(t, s.Write(t.Context(), &sink.Batch{Events: agenttest.Lines(slices.Repeat([]string{"a"}, files*eventsPerFile)...)}))
	if made := len(filesUnder(r.out)); made != files {
		t.Errorf("%d files are made, want %d", made, files)
	}
	must(t, s.Flush(t.Context()))
	s.Committed()
	must(t, s.Close(t.Context()))
}
