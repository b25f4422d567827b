//go:build unix

package spooldir

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/deserializer/blob"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	"github.com/flumec/flumec/runtime/sink/fileroll/sequence"
	"github.com/flumec/flumec/runtime/source/internal/writers"
)

func zipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return data.String()
}

func TestGzip(t *testing.T) {
	r := newRig(t)
	whole := zipped("five\nsix\n")
	r.drop("a.gz", zipped("one\ntw")+zipped("o\n"))
	r.drop("b", zipped("\xff\xfe3\x00\n\x004\x00"))
	r.drop("c.gz", whole[:len(whole)-3])
	r.drop("d.xz", "\xfd7zXZ\x00\n")
	r.config.DecodeErrorPolicy = "REPLACE"
	r.start()
	r.expect("one", "two", "3", "4")
	r.waitMetric("FailedFileCount", 2)
	r.add("c.gz", whole[len(whole)-3:])
	r.expect("five", "six")
	r.finish()
	r.expectFiles("a.gz.DONE", "b.DONE", "c.gz.DONE", "d.xz")
}

func TestBlobTakesGzipAsItIs(t *testing.T) {
	r := newRig(t)
	r.config.Deserializer = blob.New(blob.Config{MaxBlobLength: 1000})
	r.drop("a.gz", zipped("one\n"))
	r.start()
	r.expect(zipped("one\n"))
}

func TestStopInAnOutageWithinGzip(t *testing.T) {
	r := newRig(t)
	var lines []string
	for i := range 60000 {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	r.drop("a.gz", zipped(strings.Join(lines, "\n")))
	home := component.Properties{"user.home": t.TempDir()}
	for _, down := range []bool{true, false} {
		r.Flow = &agenttest.Flow{Source: New(r.config)}
		r.Options.Properties = home
		r.SetDown(down)
		r.Start(t)
		if down {
			r.waitMetric("EventAcceptedCount", 10000)
			r.Abort()
		}
	}
	r.expect(lines...)
	r.finish()
}

// startUnsure starts an agent that cannot tell whether a file has a writer.
func (r *rig) startUnsure() {
	s := New(r.config).(*spooler)
	s.writersOf = func(*os.File) writers.Answer { return writers.Unknown }
	r.Flow = (&agenttest.Flow{Source: s}).Start(r.t)
}

func TestLateWrites(t *testing.T) {
	for name, c := range map[string]struct {
		delete, tracking string
		want             []string
	}{
		"rename":      {"never", "rename", []string{"a.DONE"}},
		"delete":      {"immediate", "rename", nil},
		"tracker_dir": {"never", "tracker_dir", []string{".flumespool/a.DONE", "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config.DeletePolicy, r.config.TrackingPolicy, r.config.LateWriteTime = c.delete, c.tracking, time.Hour
			w, err := os.Create(r.path("a"))
			r.must(err)
			write := func(text string) {
				_, err := w.WriteString(text)
				r.must(err)
			}
			write("one\n")
			r.startUnsure()
			r.expect("one")
			r.waitMetric("FileCompletedCount", 1)
			write("two\n")
			r.expect("two")
			r.waitMetric("FileCompletedCount", 2)
			r.finish()

			write("three\n")
			r.must(w.Close())
			r.config.LateWriteTime = time.Millisecond
			r.startUnsure()
			r.expect("three")
			r.waitMetric("FileCompletedCount", 1)
			r.waitMetric("WatchedFileCount", 0)
			r.finish()
			r.expectFiles(c.want...)
		})
	}
}

func TestAWatchedLinkIsDeleted(t *testing.T) {
	r := newRig(t)
	r.config.DeletePolicy = "immediate"
	r.config.LateWriteTime = time.Millisecond
	r.must(os.WriteFile(r.path(".target"), []byte("one\n"), 0o600))
	r.must(os.Symlink(".target", r.path("a")))
	r.startUnsure()
	r.expect("one")
	r.waitMetric("FileCompletedCount", 1)
	r.waitMetric("WatchedFileCount", 0)
	r.finish()
	if left, _ := os.ReadDir(r.path(".flumespool/" + asideName)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOwnOutputIsSkipped(t *testing.T) {
	r := newRig(t)
	r.drop("1700000000000-1", "delivered\n")
	r.drop("a", "one\n")
	r.Flow = (&agenttest.Flow{Source: New(r.config), Sink: fileroll.New(fileroll.Config{
		Directory: r.config.SpoolDir, BatchSize: 100, Serializer: text.New(text.Config{}), PathManager: sequence.New(sequence.Config{}),
	})}).Start(t)
	r.waitMetric("FileCompletedCount", 1)
	r.Stop()
	if n := r.Metric("r1", "EventAcceptedCount"); n != 1 {
		t.Errorf("read %d events", n)
	}
}
