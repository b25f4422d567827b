package hdfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
)

func TestOwnsFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "day=1", "x"), 0o700); err != nil {
		t.Fatal(err)
	}
	escaped := escape.Template{Prefix: "file://" + dir + "/day=", Rest: func(dst []byte, _ *escape.Expander, _ *event.Event) []byte { return dst }}
	for _, c := range []struct {
		path escape.Template
		file string
		want bool
	}{
		{escape.Text("file://" + dir), "FlumeData.1700000000000.tmp", true},
		{escape.Text("file://" + dir), "FlumeData.log", false},
		{escape.Text("file://" + dir), "app.1700000000000", false},
		{escape.Text("hdfs://namenode" + dir), "FlumeData.1700000000000", false},
		{escaped, "day=1/x/FlumeData.1700000000000", true},
		{escaped, "FlumeData.1700000000000", false},
	} {
		s := &hdfsSink{config: Config{Path: c.path, FilePrefix: escape.Text("FlumeData")}}
		if got := s.OwnsFile(filepath.Join(dir, c.file), nil); got != c.want {
			t.Errorf("%s under %s: got %v", c.file, c.path.Prefix, got)
		}
	}
}
