package s3a

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// The store is down, so the repaired file stays in the spool.
func TestStateOfVersion1(t *testing.T) {
	state, conf := t.TempDir(), t.TempDir()
	if err := os.CopyFS(state, os.DirFS("../../../../test/fixtures/hdfs/state-1")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(conf+"/core-site.xml", []byte(`<configuration>
		<property name="fs.s3a.endpoint" value="http://127.0.0.1:1"/>
		<property name="fs.s3a.access.key" value="test"/><property name="fs.s3a.secret.key" value="test"/>
	</configuration>`), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", conf)
	s := hdfs.New(hdfs.Config{Path: escape.Text("s3a://logs/"), FileSystem: New(Config{}), FileType: hdfs.Layout{}})
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	if err := s.Open(sink.Env{Env: env, StateDir: func() (string, error) { return state, nil }}); err != nil {
		t.Fatal(err)
	}
	spooled, _ := filepath.Glob(state + "/spool-1/*")
	agenttest.Eventually(t, "the repair", func() bool {
		content, _ := os.ReadFile(spooled[0])
		return string(content) == "first\nsecond\n\x00\x00\x00\x00"
	})
	ctx, cancel := context.WithCancel(t.Context())
	if cancel(); s.Close(ctx) == nil {
		t.Error("the file that is not uploaded goes unreported")
	}
}
