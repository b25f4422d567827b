//go:build integration && unix

package sql_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/killtest"
	"github.com/flumec/flumec/runtime/source/sql"
)

var (
	drained = killtest.Channel{}
	stalled = killtest.Channel{Stall: 10000}
	// laggard keeps the status file from moving, so that only claims know how far a run came.
	laggard = killtest.Channel{Memory: true, Stall: 10000}
)

// killRig is a table of 100 rows, and a source on it whose events are "row" and a number.
type killRig struct {
	t      *testing.T
	config sql.Config
	rows   []string
}

func (s *server) newKillRig(t *testing.T, table, index string) *killRig {
	s.numbers(t, table, 100)
	query := fmt.Sprintf("SELECT %s, CONCAT('row', n) FROM %s WHERE %[1]s > $@$ ORDER BY %[1]s, n", index, table)
	r := &killRig{t: t, config: s.config(t, query)}
	r.config.MaxRows = 25
	for n := range 100 {
		r.rows = append(r.rows, fmt.Sprint("row", n+1))
	}
	return r
}

func (r *killRig) run(channels ...killtest.Channel) *killtest.Agent {
	return killtest.Start(r.t, r.config.StatusDir, sql.New(r.config), channels...)
}

// killAfter has a file channel store so many rows, with no index saved for them.
func (r *killRig) killAfter(rows int) {
	a := r.run(stalled, killtest.Channel{Memory: true, Stall: rows})
	a.WaitStored(1, r.rows[rows-killtest.Transaction])
	a.Kill()
}

func (r *killRig) expect(a *killtest.Agent, bySink ...[]string) {
	r.t.Helper()
	for i, got := range a.Finish(bySink...) {
		for n, line := range got {
			_, got[n], _ = strings.Cut(line, ",")
		}
		if !slices.Equal(got, bySink[i]) {
			r.t.Fatalf("k%d got %q, want %q", i+1, got, bySink[i])
		}
	}
}

func (s *server) exactlyOnce(t *testing.T) {
	for _, index := range []string{"id", "tie"} {
		t.Run("kills with the index "+index, func(t *testing.T) {
			r := s.newKillRig(t, "kills_"+index, index)
			for capacity := 10; capacity < 100; capacity += 11 {
				a := r.run(killtest.Channel{Stall: capacity})
				a.WaitHolds(1, capacity-2)
				a.Kill()
			}
			r.expect(r.run(drained), r.rows)
		})
	}
	t.Run("channels that differ", func(t *testing.T) {
		r := s.newKillRig(t, "differ", "tie")
		a := r.run(stalled, killtest.Channel{Stall: 20}, laggard)
		a.WaitStored(2, r.rows[10])
		a.Kill()
		r.killAfter(80) // The second file channel gets none of this.
		r.expect(r.run(drained, drained, killtest.Channel{Memory: true}), r.rows, r.rows, r.rows)
	})
	t.Run("a row that goes", func(t *testing.T) {
		r := s.newKillRig(t, "goes", "id")
		r.killAfter(50)
		s.exec(t, "DELETE FROM goes WHERE n = 2")
		r.expect(r.run(drained), r.rows)
	})
	t.Run("a row that goes, beside a memory channel", func(t *testing.T) {
		r := s.newKillRig(t, "beside", "id")
		a := r.run(stalled, laggard)
		a.WaitStored(1, "row100")
		a.Kill()
		s.exec(t, "DELETE FROM beside WHERE n = 2;\nINSERT INTO beside VALUES (101, 1000, 1000)")
		again := append(slices.Delete(slices.Clone(r.rows), 1, 2), "row101")
		r.expect(r.run(drained, killtest.Channel{Memory: true}), slices.Concat(r.rows, again), again)
	})
	for name, again := range map[string]int{"deleted": 0, "edited": 30} {
		t.Run("a status file that is "+name, func(t *testing.T) {
			r := s.newKillRig(t, "status_"+name, "id")
			a := r.run(stalled, laggard)
			a.WaitStored(1, "row100")
			a.Kill()
			path := filepath.Join(r.config.StatusDir, r.config.StatusName)
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			if name == "edited" {
				edited := strings.Replace(string(data), `"LastIndex":"0"`, `"LastIndex":"97"`, 1)
				must(t, os.WriteFile(path, []byte(edited), 0o600))
			}
			r.expect(r.run(drained), slices.Concat(r.rows, r.rows[again:]))
		})
	}
}
