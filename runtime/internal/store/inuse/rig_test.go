//go:build unix

package inuse_test

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/feature/codec/gzip"
	"github.com/flumec/flumec/runtime/feature/codec/lzop"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/avroevent"
	"github.com/flumec/flumec/runtime/serializer/container"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	rollnames "github.com/flumec/flumec/runtime/sink/fileroll/sequence"
	"github.com/flumec/flumec/runtime/sink/hdfs"
	"github.com/flumec/flumec/runtime/sink/hdfs/cluster"
	"github.com/flumec/flumec/runtime/sink/hdfs/local"
	"github.com/flumec/flumec/runtime/sink/hdfs/sequence"
)

// The package is tested through the two sinks that use it.

var (
	lines   = text.New(text.Config{AppendNewline: true})
	unended = text.New(text.Config{})
	avro    = avroevent.New(avroevent.Config{Options: container.Options{SyncInterval: 1 << 20}})
)

// maker makes a sink that writes under a folder.
type maker func(out string) sink.Sink

func fileRoll(format serializer.Serializer) maker {
	return func(out string) sink.Sink {
		return fileroll.New(fileroll.Config{Directory: out + "/a/b", Serializer: format, PathManager: rollnames.New(rollnames.Config{})})
	}
}

func hdfsSink(files hdfs.FileSystem, format hdfs.FileType, inUseSuffix string) maker {
	return func(out string) sink.Sink {
		return hdfs.New(hdfs.Config{
			Path: escape.Text(out + "/a/b"), FileSystem: files, FileType: format,
			FilePrefix: escape.Text("f"), InUseSuffix: inUseSuffix, MaxOpenFiles: 10, RollInterval: time.Minute,
		})
	}
}

func hdfsLocal(format hdfs.FileType) maker {
	return hdfsSink(local.New(local.Config{}), format, ".tmp")
}

func compressed(c codec.Codec) hdfs.Layout { return hdfs.Layout{Serializer: lines, Codec: c} }

// spool writes as the S3 spool does: it syncs each flush behind any channel.
type spool struct{}

func (spool) Open(sink.Env, filesystem.URL, time.Duration) (filesystem.FS, error) {
	return filesystem.Local{Private: true}, nil
}

// setup is a sink with a format.
type setup struct {
	make maker
	// terminator is the length of the bytes that end the file after each write, if any do.
	terminator int
	trailer    string
}

var setups = map[string]setup{
	"file_roll text":       {make: fileRoll(lines), terminator: 1},
	"file_roll avro":       {make: fileRoll(serializer.Guard(avro)), terminator: 16},
	"file_roll no newline": {make: fileRoll(unended)},
	"hdfs text":            {make: hdfsLocal(hdfs.Layout{Serializer: lines}), terminator: 1},
	"hdfs avro":            {make: hdfsLocal(hdfs.Layout{Serializer: avro}), terminator: 16},
	"hdfs gzip":            {make: hdfsLocal(compressed(gzip.New(gzip.Config{})))},
	"hdfs sequence":        {make: hdfsLocal(sequence.New(sequence.Config{})), terminator: 16},
	"hdfs sequence gzip":   {make: hdfsLocal(sequence.New(sequence.Config{Codec: gzip.New(gzip.Config{})}))},
	"defaultFS lzop, one name": {
		make: hdfsSink(cluster.New(cluster.Config{}), compressed(lzop.New(lzop.Config{})), ""), trailer: "\x00\x00\x00\x00",
	},
	"spool gzip": {make: hdfsSink(spool{}, compressed(gzip.New(gzip.Config{})), ".tmp")},
}

// rig is the folders of one sink.
type rig struct {
	t          *testing.T
	make       maker
	durable    bool
	commits    sink.Commits
	out, state string
	log        bytes.Buffer
}

// newRig makes syncs do nothing until a test says otherwise.
func newRig(t *testing.T, m maker) *rig {
	standalone := t.TempDir()
	if err := os.WriteFile(standalone+"/core-site.xml", []byte("<configuration/>"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", standalone)
	original := localfile.Sync
	t.Cleanup(func() { localfile.Sync = original })
	localfile.Sync = func(*os.File) error { return nil }
	return &rig{t: t, make: m, out: t.TempDir(), state: t.TempDir()}
}

func (r *rig) open() sink.Sink {
	r.t.Helper()
	s := r.make(r.out)
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.NewTextHandler(&r.log, nil)), nil)
	stateDir := func() (string, error) { return r.state, nil }
	must(r.t, s.Open(sink.Env{Env: env, Durable: r.durable, Commits: r.commits, StateDir: stateDir}))
	return s
}

// restart is the next run, in which no event comes.
func (r *rig) restart() {
	r.t.Helper()
	must(r.t, r.open().Close(r.t.Context()))
}

func (r *rig) try(s sink.Sink, bodies ...string) error {
	if err := s.Write(r.t.Context(), &sink.Batch{Events: agenttest.Lines(bodies...)}); err != nil {
		return err
	}
	return s.Flush(r.t.Context())
}

func (r *rig) deliver(s sink.Sink, bodies ...string) {
	r.t.Helper()
	must(r.t, r.try(s, bodies...))
}

func (r *rig) roll(s sink.Sink) {
	r.t.Helper()
	must(r.t, s.(sink.Ticker).Tick(r.t.Context(), time.Now().Add(time.Hour)))
}

// want checks what the output files hold.
func (r *rig) want(contents ...string) {
	r.t.Helper()
	var got []string
	for _, path := range filesUnder(r.out) {
		got = append(got, read(path))
	}
	if !slices.Equal(got, contents) {
		r.t.Errorf("the files hold %.60q, want %.60q", got, contents)
	}
}

func filesUnder(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func read(path string) string {
	data, _ := os.ReadFile(path) // A file that is missing reads as empty.
	return string(data)
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, errors.Join(err, file.Close()))
}

func syncNow(s sink.Sink) error { return s.(sink.Syncer).Sync() }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
