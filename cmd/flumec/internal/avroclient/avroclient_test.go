package avroclient

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
	"github.com/flumec/flumec/runtime/source/avrosource"
)

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func start(t *testing.T, headerFile string) (*agenttest.Flow, *Sender) {
	source := avrosource.New(avrosource.Config{Bind: "127.0.0.1"})
	f := (&agenttest.Flow{Source: source}).Start(t)
	s, err := New(client.Config{Hosts: []string{source.(interface{ Addr() net.Addr }).Addr().String()}, BatchSize: 2}, headerFile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return f, s
}

func TestLinesAndHeaders(t *testing.T) {
	f, s := start(t, write(t, t.TempDir(), "headers", "\ufeffapp = é\\\r\n  ${x}\r\n"))
	const text = "a\r\nb\rc\n\n\xff"
	for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text + "\r\n"))} {
		if err := s.Stream(t.Context(), r); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(f.Take(5)); got != strings.ReplaceAll("[H a H b H c H  H \xff]", "H", "{app=é${x}}") {
			t.Errorf("the events are %q", got)
		}
	}
	if s.Sent != 10 {
		t.Errorf("sent %d, want 10", s.Sent)
	}
}

func TestALineDoesNotWaitForTheNext(t *testing.T) {
	f, s := start(t, "")
	r, w := io.Pipe()
	done := make(chan error)
	go func() { done <- s.Stream(t.Context(), r) }()
	fmt.Fprint(w, "first\nhalf")
	f.Take(1)
	_ = w.CloseWithError(os.ErrInvalid)
	if err := <-done; !errors.Is(err, os.ErrInvalid) || s.Sent != 1 {
		t.Errorf("sent %d, and then %v", s.Sent, err)
	}
}

func TestAFileIsRenamedOnlyOnceItHasArrived(t *testing.T) {
	f, s := start(t, "")
	dir := t.TempDir()
	write(t, dir, "a", "newer\n")
	write(t, dir, ".hidden", "hidden\n")
	if err := errors.Join(os.Chtimes(write(t, dir, "b", "older\n"), time.Time{}, time.Unix(1, 0)), s.Dir(t.Context(), dir)); err != nil {
		t.Fatal(err)
	}
	f.Stop()
	write(t, dir, "c", "unsent\n")
	err := s.Dir(t.Context(), dir)
	names, _ := fs.Glob(os.DirFS(dir), "*")
	if got := fmt.Sprint(agenttest.Bodies(f.Events()), names); err == nil || got != "[older newer] [.hidden a.COMPLETED b.COMPLETED c]" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestReadConfig(t *testing.T) {
	const hosts = "hosts = a b\nhosts.a = one:1\nhosts.b = two:2 \n"
	both := []string{"one:1", "two:2"}
	for text, want := range map[string]client.Config{
		"compression-type = Deflate":                                                {Hosts: both[:1], BatchSize: 100, Deflate: 6},
		"client.type = DEFAULT_FAILOVER\nmax-attempts = 3\nbatch-size = 7":          {Hosts: both, BatchSize: 7, MaxAttempts: 3},
		"client.type = default_loadbalance\nhost-selector = random\nbackoff = true": {Hosts: both, BatchSize: 100, Strategy: client.Random, MaxBackoff: 30 * time.Second},
		"client.type = thrift\nprotocol = binary\nrequest-timeout = 1500":           {Hosts: both[:1], BatchSize: 100, Protocol: client.ThriftBinary, RequestTimeout: 1500 * time.Millisecond},
	} {
		var warnings strings.Builder
		got, err := ReadConfig(write(t, t.TempDir(), "rpc", hosts+text), nil, &warnings)
		if err != nil || !reflect.DeepEqual(got, want) || warnings.Len() > 0 {
			t.Errorf("%s: %+v, %v %s", text, got, err, &warnings)
		}
	}
}
