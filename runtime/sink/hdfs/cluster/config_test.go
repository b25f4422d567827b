package cluster

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderWith returns a folder that has a core-site.xml, unless it is given no properties.
func folderWith(t *testing.T, properties ...string) string {
	dir := t.TempDir()
	if properties != nil {
		must(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte("<configuration>"+strings.Join(properties, "")+"</configuration>"), 0o666))
	}
	return dir
}

func TestAPathWithNoSchemeIsLocalOnlyIfHadoopSaysSo(t *testing.T) {
	for _, name := range []string{"PATH", "HADOOP_HOME", "HADOOP_PREFIX", "HBASE_HOME"} {
		t.Setenv(name, "")
	}
	for name, c := range map[string]struct {
		confDir, classpath string
		starts             bool
	}{
		"no configuration":           {},
		"an empty folder":            {confDir: folderWith(t)},
		"one that hides a cluster's": {classpath: folderWith(t, ""), confDir: folderWith(t, `<property name="fs.defaultFS" value="hdfs://127.0.0.1:1"/>`)},
		"standalone":                 {confDir: folderWith(t, ""), starts: true},
		"local by name":              {confDir: folderWith(t, `<property name="fs.defaultFS" value="file:///"/>`), starts: true},
	} {
		t.Setenv("HADOOP_CONF_DIR", c.confDir)
		t.Setenv("FLUME_CLASSPATH", c.classpath)
		env := sink.Env{Env: component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)}
		_, err := New(Config{}).Open(env, filesystem.ParseURL("/logs"), time.Second)
		if c.starts != (err == nil) || err != nil && !strings.Contains(err.Error(), "file://") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
