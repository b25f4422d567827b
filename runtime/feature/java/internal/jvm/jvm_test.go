package jvm

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// FuzzReader wants whatever can be read as events to be written back as it was.
func FuzzReader(f *testing.F) {
	var seed Writer
	seed.Events([]event.Event{{Headers: []event.Header{{Name: "k", Value: []byte("v")}}, Body: []byte("body")}, {}})
	f.Add(seed.data)
	f.Add(seed.data[:len(seed.data)-1])
	f.Add([]byte{0x7f, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		r, b := Reader{data: data}, event.Of()
		r.Events(b)
		if r.Err() != nil {
			return
		}
		var w Writer
		w.Events(b.Events)
		if read := data[:len(data)-len(r.data)]; !bytes.Equal(w.data, read) {
			t.Errorf("%x became %x", read, w.data)
		}
	})
}

func TestTheUsersFlagsWin(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	args := arguments([]string{"-XX:+UseG1GC", "-Dfile.encoding=GBK"}, []string{"host.jar"})
	if slices.Contains(args, "-XX:+UseSerialGC") || slices.Index(args, "-Dfile.encoding=GBK") < slices.Index(args, "-Dfile.encoding=UTF-8") {
		t.Errorf("the arguments are %q", args)
	}
}

func TestOutputJoinsTheLog(t *testing.T) {
	var log strings.Builder
	o := newOutput(slog.New(slog.NewTextHandler(&log, nil)))
	for _, piece := range []string{"half", "\x1eWARN my.Class one\x1ft", "wo\n"} {
		_, _ = io.WriteString(o, piece) // It never fails.
	}
	for _, want := range []string{"level=INFO msg=printed text=half\n", `level=WARN msg=logged logger=my.Class text="one\ntwo"`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &log)
		}
	}
}

func TestOnlyAbandonedJarsAreRemoved(t *testing.T) {
	properties := component.Properties{"java.io.tmpdir": t.TempDir()}
	unpackOld := func() *unpacked {
		u, err := unpack(fstest.MapFS{"jars/a.jar": {}}, properties)
		if err == nil {
			err = os.Chtimes(u.dir, time.Time{}, time.Now().Add(-time.Hour))
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(u.remove)
		return u
	}
	inUse, abandoned := unpackOld(), unpackOld()
	if err := abandoned.lock.Close(); err != nil {
		t.Fatal(err)
	}
	unpackOld()
	if _, err := os.Stat(filepath.Join(inUse.dir, "a.jar")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(abandoned.dir); err == nil {
		t.Error("a folder that nobody has locked is still there")
	}
}
