package stdout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/serializer/json"
)

func to(t *testing.T, out *os.File) *stdout {
	t.Cleanup(func() { _ = out.Close() })
	return &stdout{config: Config{Serializer: json.New(json.Config{})}, out: out}
}

func TestEventsAreSerialized(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	out, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	s := to(t, out)
	f := (&agenttest.Flow{Sink: s}).Start(t)
	f.Put(agenttest.Event("a", "k", "v"), agenttest.Event("b"))
	f.Drained()
	got, err := os.ReadFile(path)
	if want := `{"headers":{"k":"v"},"body":"a"}` + "\n" + `{"headers":{},"body":"b"}` + "\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if !s.OwnsFile(path, nil) {
		t.Error("a source could read the sink's own output")
	}
}

func TestEventsStayWhileTheReaderIsGoneOrStalled(t *testing.T) {
	for _, gone := range []bool{true, false} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		f := (&agenttest.Flow{Sink: to(t, writer)}).Start(t)
		f.Put(agenttest.Event(strings.Repeat("more than a pipe holds ", 100_000)))
		if _, err := reader.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		if gone {
			_ = reader.Close()
			f.WaitLog("writing to the standard output")
		}
		f.Abort()
		if n := f.Metric("k1", "EventDrainSuccessCount"); n != 0 || strings.Contains(f.Log(), "did not stop in time") {
			t.Errorf("%d events count as delivered, and the log is\n%s", n, f.Log())
		}
		_ = reader.Close()
	}
}
