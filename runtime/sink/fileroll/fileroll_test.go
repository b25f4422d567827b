//go:build unix

package fileroll_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/headerandtext"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	"github.com/flumec/flumec/runtime/sink/fileroll/rolltime"
	"github.com/flumec/flumec/runtime/sink/fileroll/sequence"
)

func config(t testing.TB) fileroll.Config {
	return fileroll.Config{
		Directory: filepath.Join(t.TempDir(), "out"), BatchSize: 100,
		Serializer: text.New(text.Config{AppendNewline: true}), PathManager: sequence.New(sequence.Config{}),
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		got = append(got, string(data))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the files hold %.50q, want %q", got, want)
	}
}

func open(t testing.TB, c fileroll.Config) sink.Sink {
	s := fileroll.New(c)
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	must(t, s.Open(sink.Env{Env: env, StateDir: func() (string, error) { return t.TempDir(), nil }}))
	return s
}

func deliver(t *testing.T, s sink.Sink, bodies ...string) error {
	if err := s.Write(t.Context(), &sink.Batch{Events: agenttest.Lines(bodies...)}); err != nil {
		return err
	}
	return s.Flush(t.Context())
}

func TestRollsAndLeavesNoEmptyFile(t *testing.T) {
	c := config(t)
	c.RollInterval, c.Serializer = 20*time.Millisecond, headerandtext.New(headerandtext.Config{})
	f := (&agenttest.Flow{Sink: fileroll.New(c)}).Start(t)
	for i := range int64(2) {
		f.Put(agenttest.Event("body", "a", "1", "b", "2"))
		agenttest.Eventually(t, "a roll", func() bool { return f.Metric("k1", "ConnectionClosedCount") > i })
	}
	time.Sleep(3 * c.RollInterval)
	f.Stop()
	wantFiles(t, c.Directory, "{a=1, b=2} body", "{a=1, b=2} body")
}

func TestAnUnwritableFolderIsAnOutage(t *testing.T) {
	c := config(t)
	must(t, os.WriteFile(c.Directory, nil, 0o666))
	f := (&agenttest.Flow{Sink: fileroll.New(c)}).Start(t)
	f.Put(agenttest.Lines("a")...)
	f.WaitLog("not a directory")
	must(t, os.Remove(c.Directory))
	f.Stop()
	wantFiles(t, c.Directory, "a\n")
}

func TestADeletedFileTakesNoMoreEvents(t *testing.T) {
	c := config(t)
	s := open(t, c)
	must(t, errors.Join(deliver(t, s, "a"), os.RemoveAll(c.Directory)))
	if deliver(t, s, "b") == nil {
		t.Error("an event went to a deleted file")
	}
	must(t, errors.Join(deliver(t, s, "b"), s.Close(t.Context())))
	wantFiles(t, c.Directory, "b\n")
}

// flaky has an outage at each event whose body is "fail".
type flaky struct{ serializer.Encoder }

func (f flaky) NewEncoder() serializer.Encoder { return f }

func (f flaky) Append(dst []byte, e *event.Event) ([]byte, error) {
	if string(e.Body) == "fail" {
		return dst, serializer.ErrUnavailable
	}
	return f.Encoder.Append(dst, e)
}

func TestAFailedTransactionIsCutOff(t *testing.T) {
	c := config(t)
	c.Serializer = flaky{c.Serializer.NewEncoder()}
	s := open(t, c)
	must(t, deliver(t, s, "a"))
	if deliver(t, s, string(make([]byte, 1<<20)), "fail") == nil {
		t.Error("the outage was not reported")
	}
	must(t, errors.Join(deliver(t, s, "b"), s.Close(t.Context())))
	wantFiles(t, c.Directory, "a\n", "b\n")
}

// clock makes every file begin at one time.
type clock struct{ fileroll.PathManager }

func (c clock) Next(time.Time) string {
	return c.PathManager.Next(time.Date(2024, 3, 5, 1, 7, 5, 0, time.UTC))
}

func TestAnExistingFileIsNeverOverwritten(t *testing.T) {
	c := config(t)
	for _, body := range []string{"a", "b"} {
		c.PathManager = clock{rolltime.New(rolltime.Config{Affixes: fileroll.Affixes{Prefix: "p-", Extension: "log"}})}
		s := open(t, c)
		must(t, errors.Join(deliver(t, s, body), s.Close(t.Context())))
	}
	wantFiles(t, c.Directory, "a\n", "b\n")
	_, err := os.Stat(filepath.Join(c.Directory, "p-20240305010705-2.log"))
	must(t, err)
}

func TestSteadyWritingAllocatesNothing(t *testing.T) {
	c, ctx := config(t), t.Context()
	b := &sink.Batch{Events: slices.Repeat([]event.Event{agenttest.Event("body", "a", "1")}, 100)}
	for _, format := range []serializer.Serializer{c.Serializer, headerandtext.New(headerandtext.Config{})} {
		c.Serializer = format
		s := open(t, c)
		if n := testing.AllocsPerRun(100, func() { must(t, errors.Join(s.Write(ctx, b), s.Flush(ctx))) }); n > 0 {
			t.Errorf("%T: %v allocations for each batch", format, n)
		}
		must(t, s.Close(ctx))
	}
}

func BenchmarkTransaction(b *testing.B) {
	for _, events := range []int{1, 10_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			s := open(b, config(b))
			batch := &sink.Batch{Events: slices.Repeat(agenttest.Lines(strings.Repeat("a", 220)), events)}
			b.SetBytes(int64(221 * events))
			for b.Loop() {
				must(b, errors.Join(s.Write(b.Context(), batch), s.Flush(b.Context())))
			}
			must(b, s.Close(b.Context()))
		})
	}
}
