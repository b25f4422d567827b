package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
	"github.com/flumec/flumec/runtime/sink/hdfs/local"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a sink that writes bodies to out/KEY, where KEY is a header.
type rig struct {
	t          *testing.T
	out, state string
	config     hdfs.Config
	env        sink.Env
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, out: t.TempDir(), state: t.TempDir()}
	byKey := func(dst []byte, x *escape.Expander, e *event.Event) []byte { return x.Header(dst, e, "key") }
	r.config = hdfs.Config{
		Path:       escape.Template{Prefix: "file://" + r.out + "/", Rest: byKey},
		FileSystem: local.New(local.Config{}), FileType: fileType(Column{Name: "body"}),
		FilePrefix: escape.Text("f"), InUseSuffix: ".tmp", MaxOpenFiles: 5000, BatchSize: 100,
	}
	r.env.StateDir = func() (string, error) { return r.state, nil }
	return r
}

func fileType(columns ...Column) hdfs.FileType { return New(Config{Codec: "zstd", Columns: columns}) }

// open starts the sink. One that is not closed before the next is opened has crashed.
func (r *rig) open() sink.Sink {
	r.t.Helper()
	s := hdfs.New(r.config)
	r.env.Env = component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	must(r.t, s.Open(r.env))
	return s
}

func (r *rig) write(s sink.Sink, events ...event.Event) *sink.Batch {
	r.t.Helper()
	b := &sink.Batch{Events: events}
	must(r.t, errors.Join(s.Write(r.t.Context(), b), s.Flush(r.t.Context())))
	return b
}

func (r *rig) close(s sink.Sink) {
	r.t.Helper()
	must(r.t, s.Close(r.t.Context()))
}

// holds checks that the output has each of these rows once, and that nothing else is left anywhere.
func (r *rig) holds(want ...string) {
	r.t.Helper()
	var got []string
	for _, path := range filesIn(r.out) {
		if !strings.HasSuffix(path, ".parquet") {
			r.t.Fatalf("%s is left", path)
		}
		got = append(got, rowsOf(r.t, openFile(r.t, path))...)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.t.Errorf("the rows are %.200q, want %.200q", got, want)
	}
	if left := filesIn(r.state); len(left) > 0 {
		r.t.Errorf("the state folder has %q", left)
	}
}

// keyed returns an event for each word, whose first letter is its key.
func keyed(words string) (events []event.Event) {
	for word := range strings.FieldsSeq(words) {
		events = append(events, agenttest.Event(word, "key", word[:1]))
	}
	return events
}

func filesIn(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // Files may be renamed meanwhile.
		if err == nil && !d.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func openFile(t *testing.T, path string) *parquet.File {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return parse(t, data)
}

func parse(t *testing.T, data []byte) *parquet.File {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	return file
}

// rowsOf returns the values of each row, with bars between them. A map has its names first.
func rowsOf(t *testing.T, file *parquet.File) (rows []string) {
	t.Helper()
	reader := parquet.NewReader(file)
	_, err := parquet.CopyRows(parquet.RowWriterFunc(func(some []parquet.Row) (int, error) {
		for _, row := range some {
			var values []string
			for _, value := range row {
				if value.Kind() == parquet.Double {
					values = append(values, fmt.Sprint(value.Double()))
				} else {
					values = append(values, value.String())
				}
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		return len(some), nil
	}), reader)
	must(t, errors.Join(err, reader.Close()))
	return rows
}
