package flumeng

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestJars(t *testing.T) {
	t.Chdir(t.TempDir())
	for path := range strings.FieldsSeq(`one.jar all/a.jar plain/no.jar other/p/lib/o.jar hadoop/share/hadoop/common/h.jar
		flume/lib/flume-ng-core-1.jar flume/lib/._x.jar flume/lib/README flume/plugins.d/p/libext/dep.jar flume/plugins.d/q/lib/q.jar`) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"PATH", "FLUME_HOME", "HBASE_HOME", "HIVE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HADOOP_HOME", "hadoop")

	const first = "one.jar all/a.jar plain/*.class flume/lib/flume-ng-core-1.jar "
	for pluginsPath, want := range map[string]string{
		"":      first + "flume/plugins.d/q/lib/q.jar flume/plugins.d/p/libext/dep.jar",
		"other": first + "other/p/lib/o.jar",
	} {
		paths, optional := Jars("flume/conf", []string{"one.jar", "all/*", "plain", "gone.jar"}, pluginsPath)
		if got := filepath.ToSlash(strings.Join(paths, " ")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if !slices.Equal(optional, []string{filepath.FromSlash("hadoop/share/hadoop/common")}) {
			t.Errorf("the optional ones are %q", optional)
		}
	}
}
