package cluster

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/internal/hadoop/dfs/dfstest"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

func TestATornFileIsFinishedAtItsLastCommit(t *testing.T) {
	// Hadoop 2.6 has no truncate. Its second delete is that of the torn file, after the copy.
	old := func(failingDelete int) dfstest.Script {
		return func(method string) string {
			if method == "delete" {
				failingDelete--
			}
			switch {
			case method == "truncate":
				return "RpcNoSuchMethodException"
			case method == "delete" && failingDelete == 0:
				return "SafeModeException"
			}
			return dfstest.Serve
		}
	}
	t.Setenv("HADOOP_USER_NAME", "flume")
	t.Setenv("HADOOP_CONF_DIR", folderWith(t, `<property name="dfs.heartbeat.interval" value="1ms"/>`))
	for name, script := range map[string]dfstest.Script{
		"today's Hadoop":             nil,
		"a truncate that fails once": dfstest.Once("truncate", "SafeModeException"),
		"Hadoop 2.6":                 old(0),
		"2.6, and a failed delete":   old(2),
	} {
		t.Run(name, func(t *testing.T) {
			cluster := dfstest.New(t, 1)
			s := hdfs.New(hdfs.Config{
				Path: escape.Text("hdfs://" + cluster.Namenode(script) + "/logs"), FilePrefix: escape.Text("f"), InUseSuffix: ".tmp", MaxOpenFiles: 1,
				FileSystem: New(Config{}), FileType: hdfs.Layout{Serializer: text.New(text.Config{AppendNewline: true})},
			})
			env, state := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil), t.TempDir()
			must(t, s.Open(sink.Env{Env: env, StateDir: func() (string, error) { return state, nil }}))
			deliver := func(body string) error {
				must(t, s.Write(t.Context(), &sink.Batch{Events: agenttest.Lines(body)}))
				return s.Flush(t.Context())
			}
			must(t, deliver("first"))
			cluster.Datanodes[0].Set(dfstest.Tearing)
			if deliver("second") == nil {
				t.Fatal("a torn write was committed")
			}
			must(t, deliver("second"))
			must(t, s.Close(t.Context()))

			files := cluster.Files()
			if got := slices.Sorted(maps.Values(files)); !slices.Equal(got, []string{"first\n", "second\n"}) {
				t.Errorf("the files are %q", files)
			}
			for name := range files {
				if strings.Trim(name, "0123456789") != "/logs/f." {
					t.Errorf("%s is not finished", name)
				}
			}
		})
	}
}
