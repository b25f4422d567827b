package hdfs_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
	"github.com/flumec/flumec/runtime/sink/hdfs/compressed"
)

// copying is a codec that frames a file and leaves its bytes as they are.
type copying struct{ before func(piece []byte) }

func (copying) Format() codec.Format { return codec.Format{Header: "<", Trailer: ">"} }

func (c copying) Append(dst, src []byte) []byte {
	c.before(src)
	return append(dst, src...)
}

func copyingConfig(dir string, before func(piece []byte)) hdfs.Config {
	c := config(dir)
	c.FileType = compressed.New(compressed.Config{Serializer: lines, Codec: copying{before}})
	return c
}

func useCores(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// wholePieces returns events of the bucket "a" that each fill a piece, and their lines.
func wholePieces(first, n int) (events []event.Event, text string) {
	for i := range n {
		body := fmt.Sprintf("%d:%s", first+i, strings.Repeat("x", 512<<10))
		events = append(events, agenttest.Event(body, "key", "a"))
		text += body + "\n"
	}
	return events, text
}

// contents returns the files of the bucket "a", one after the other.
func contents(t *testing.T, dir string) string {
	t.Helper()
	paths, err := filepath.Glob(dir + "/a/*")
	must(t, err)
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		all = append(all, content...)
	}
	return string(all)
}

func expectContents(t *testing.T, dir, want string) {
	t.Helper()
	if got := contents(t, dir); got != want {
		t.Errorf("the files hold %q, want %q", strings.ReplaceAll(got, "x", ""), strings.ReplaceAll(want, "x", ""))
	}
}

func TestPiecesAreCompressedTogetherAndWrittenInOrder(t *testing.T) {
	// The first piece cannot end until the third has begun.
	thirdBegun := make(chan struct{})
	dir := t.TempDir()
	c := copyingConfig(dir, func(piece []byte) {
		switch {
		case bytes.HasPrefix(piece, []byte("2:")):
			close(thirdBegun)
		case bytes.HasPrefix(piece, []byte("0:")):
			select {
			case <-thirdBegun:
			case <-time.After(time.Minute):
				t.Error("the pieces are compressed one at a time")
			}
		}
	})
	c.RollCount = 7

	// An agent gains cores after its sinks have opened.
	useCores(t, 1)
	s := open(t, c, t.TempDir())
	useCores(t, 2)

	events, first := wholePieces(0, 7)
	more, second := wholePieces(7, 6)
	deliver(t, s, append(append(events, more...), keyed("a1")...))
	agenttest.Eventually(t, "the end of the first file", func() bool {
		finished, _ := filepath.Glob(dir + "/a/*[0-9]")
		return len(finished) == 1
	})
	expectContents(t, dir, "<"+first+"><"+second+"a1\n")
	must(t, s.Close(t.Context()))
	expectContents(t, dir, "<"+first+"><"+second+"a1\n>")
}

func TestFewPiecesWaitInMemory(t *testing.T) {
	useCores(t, 64)
	dir := t.TempDir()
	s := open(t, copyingConfig(dir, func([]byte) {}), t.TempDir())
	events, _ := wholePieces(0, 20)
	must(t, s.Write(t.Context(), &sink.Batch{Events: events}))
	if waiting := len(events) - strings.Count(contents(t, dir), "\n"); waiting > 8 {
		t.Errorf("%d pieces are not yet written", waiting)
	}
	must(t, s.Flush(t.Context()))
	must(t, s.Close(t.Context()))
}

func TestAPanicOnAnotherCoreFailsOnlyItsTransaction(t *testing.T) {
	useCores(t, 2)
	var broken atomic.Bool
	dir := t.TempDir()
	s := open(t, copyingConfig(dir, func(piece []byte) {
		if broken.Load() && bytes.HasPrefix(piece, []byte("3:")) {
			panic("a bug")
		}
	}), t.TempDir())
	committed, first := wholePieces(0, 2)
	deliver(t, s, committed)

	broken.Store(true)
	events, second := wholePieces(2, 6)
	must(t, s.Write(t.Context(), &sink.Batch{Events: events}))
	if err := s.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Fatalf("the flush returned %v", err)
	}

	broken.Store(false)
	agenttest.Eventually(t, "the end of the bucket's rest", func() bool { return deliver(t, s, events).Uniform() })
	must(t, s.Close(t.Context()))
	expectContents(t, dir, "<"+first+"><"+second+">")
}
