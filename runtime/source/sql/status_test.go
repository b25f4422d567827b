package sql

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
)

func TestStatusFilesOfSQLSource(t *testing.T) {
	const url = "jdbc:mysql://127.0.0.1:23306/shop?useSSL=false&characterEncoding=UTF-8"
	table := status{SourceName: "my", URL: url, LastIndex: "0", ColumnsToSelect: "*", Table: "types"}
	query := status{SourceName: "my2", URL: url, LastIndex: "0", Query: "SELECT id, e, f FROM types WHERE id > $@$"}
	otherTable := table
	otherTable.Table = "orders"

	for _, c := range []struct {
		fixture string
		status  status
		cut     int
		applies bool
	}{{"table", table, 0, true}, {"query", query, 0, true}, {"table", otherTable, 0, false}, {"query", query, 20, false}} {
		data, err := os.ReadFile("../../../test/fixtures/sql/keedio-1.5-" + c.fixture + ".json")
		p := position{path: filepath.Join(t.TempDir(), "status"), saved: c.status}
		if err != nil || os.WriteFile(p.path, data[:len(data)-c.cut], 0o600) != nil {
			t.Fatal(err)
		}
		if err := p.load(component.NewEnv(component.Source, "r", new(agenttest.Log).Logger(), nil)); err != nil {
			t.Fatal(err)
		}
		backups, _ := filepath.Glob(p.path + ".bak.*")
		if (p.saved.LastIndex == "3") != c.applies || (backups == nil) != c.applies {
			t.Errorf("%+v: the index is %s, and the backups are %v", c, p.saved.LastIndex, backups)
		}
		var before, after map[string]string
		written, _ := os.ReadFile(p.path)
		if c.applies && (json.Unmarshal(data, &before) != nil || json.Unmarshal(written, &after) != nil || !maps.Equal(before, after)) {
			t.Errorf("%s became %s", data, written)
		}
	}
}

func TestWhatOfAURLMayChange(t *testing.T) {
	for urls, want := range map[[2]string]bool{
		{"jdbc:mysql://db/shop?password=old", "jdbc:mysql://db/shop?password=new"}:         true,
		{"jdbc:oracle:thin:u/old@db:1521:X", "jdbc:oracle:thin:u/new@db:1521:X"}:           true,
		{"jdbc:mysql://db/shop?password=old", "jdbc:mysql://db/stock?password=new"}:        false,
		{"jdbc:sqlserver://db;user=a;password=p", "jdbc:sqlserver://db;user=b;password=p"}: false,
		{"jdbc:mysql://db/shop?user=u&password=p", "jdbc:mysql://db/shop"}:                 true,
		{"jdbc:oracle:thin:u/p@db:1521:X", "jdbc:oracle:thin:@db:1521:X"}:                  true,
		{"jdbc:sqlserver://db", "jdbc:sqlserver://db;encrypt=false"}:                       true,
		{"damaged", "jdbc:mysql://db/shop"}:                                                false,
	} {
		if got := (status{URL: urls[0]}).differs(status{URL: urls[1]}); (got == "") != want {
			t.Errorf("%q differ in %q", urls, got)
		}
	}
}

func TestAPasswordIsStoredOnlyIfFlumeStoredIt(t *testing.T) {
	const url = "jdbc:mysql://db/shop?password=hunter2"
	const ours = `{"SourceName":"r","URL":"` + url + `","LastIndex":"3","Query":"q"}`
	flumes := strings.ReplaceAll(ours, "/", `\/`)
	for name, c := range map[string]struct {
		before, index string
		stored        bool
	}{
		"none":                       {"", "0", false},
		"version 1":                  {ours, "3", false},
		"Flume's":                    {flumes, "3", true},
		"Flume's, with an older one": {strings.ReplaceAll(flumes, "hunter2", "old"), "3", false},
	} {
		path := filepath.Join(t.TempDir(), "status")
		if c.before != "" && os.WriteFile(path, []byte(c.before), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		for range 2 {
			p := position{path: path, saved: status{SourceName: "r", URL: url, LastIndex: "0", Query: "q"}}
			if err := p.load(component.NewEnv(component.Source, "r", new(agenttest.Log).Logger(), nil)); err != nil {
				t.Fatal(err)
			}
			written, _ := os.ReadFile(path)
			if strings.Contains(string(written), "hunter2") != c.stored || p.saved.LastIndex != c.index {
				t.Errorf("%s became %s", name, written)
			}
		}
	}
}
