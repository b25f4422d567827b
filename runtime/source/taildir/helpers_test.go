//go:build unix

package taildir

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/source"
)

// TestMain runs more tests at once than there may be cores, since they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

type pattern struct{ *regexp.Regexp }

func (p pattern) Match(s []byte) (bool, error) { return p.Regexp.Match(s), nil }

func groupOf(dir, name string) Group {
	return Group{Name: "g", Files: source.FilePattern{Dir: dir, Name: pattern{regexp.MustCompile("^(?:" + name + ")$")}, Text: name}}
}

// rig is a folder of logs, and an agent that can be started on it many times.
type rig struct {
	*agenttest.Flow
	t      *testing.T
	dir    string
	config Config
}

func newRig(t *testing.T, name string) *rig {
	t.Parallel()
	dir := t.TempDir()
	config := configFor(dir, name, filepath.Join(t.TempDir(), "state", "position.json"))
	return &rig{t: t, dir: dir, config: config}
}

func configFor(dir, name, positionFile string) Config {
	return Config{
		Groups: []Group{groupOf(dir, name)}, PositionFile: positionFile,
		WritePosInterval: 20 * time.Millisecond, IdleTimeout: time.Minute, BatchSize: 100, CachePatternMatching: true,
		RescanIncrement: 100 * time.Millisecond, RescanMax: 200 * time.Millisecond, MaxLineBytes: 8 << 20, FileHeaderKey: "file",
	}
}

func (r *rig) start() { r.Flow = (&agenttest.Flow{Source: New(r.config)}).Start(r.t) }

// startStalled starts an agent whose sink is down.
func (r *rig) startStalled() {
	r.Flow = &agenttest.Flow{Source: New(r.config)}
	r.SetDown(true)
	r.Start(r.t)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) writer(name string) *os.File {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.must(err)
	return f
}

func (r *rig) write(f *os.File, text string) {
	r.t.Helper()
	_, err := f.WriteString(text)
	r.must(err)
}

func (r *rig) add(name, text string) {
	r.t.Helper()
	f := r.writer(name)
	r.write(f, text)
	r.must(f.Close())
}

// age makes a file older than those that follow, however coarse the clock.
func (r *rig) age(name string, d time.Duration) {
	r.must(os.Chtimes(r.path(name), time.Time{}, time.Now().Add(-d)))
}

func (r *rig) rename(from, to string) { r.must(os.Rename(r.path(from), r.path(to))) }

func (r *rig) copyTruncate(from, to string) {
	data, err := os.ReadFile(r.path(from))
	r.must(err)
	r.add(to, string(data))
	r.must(os.Truncate(r.path(from), 0))
}

func (r *rig) inode(name string) int64 {
	s, err := statPath(r.path(name))
	r.must(err)
	return int64(s.id.inode)
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := agenttest.Bodies(r.Take(len(want))); !slices.Equal(got, want) {
		r.t.Fatalf("got %.60q, want %.60q", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

// finish stops the agent once it has caught up, and wants no more events.
func (r *rig) finish() {
	r.t.Helper()
	time.Sleep(30 * time.Millisecond)
	r.Stop()
	if extra := agenttest.Bodies(r.Events()); len(extra) > 0 {
		r.t.Fatalf("%d events too many, first %.60q", len(extra), extra[0])
	}
}

func (r *rig) waitMetric(name string, want int64) {
	r.t.Helper()
	agenttest.Eventually(r.t, fmt.Sprint(name, " = ", want), func() bool { return r.Metric("r1", name) == want })
}

func (r *rig) places() (places []place) {
	r.t.Helper()
	data, err := os.ReadFile(r.config.PositionFile)
	r.must(err)
	r.must(json.Unmarshal(data, &places))
	return places
}

func (r *rig) setPositions(text string) {
	r.must(os.MkdirAll(filepath.Dir(r.config.PositionFile), 0o700))
	r.must(os.WriteFile(r.config.PositionFile, []byte(text), 0o600))
}

// flumeEntry returns a position in a.log, saved under some name.
func (r *rig) flumeEntry(pos int, savedAs string) string {
	return fmt.Sprintf(`{"inode":%d,"pos":%d,"file":%q}`, r.inode("a.log"), pos, r.path(savedAs))
}

// numbered returns n lines, as a list and as a file.
func numbered(prefix string, n int) (lines []string, text string) {
	var b []byte
	for i := range n {
		lines = append(lines, fmt.Sprintf("%s %07d", prefix, i))
		b = append(append(b, lines[i]...), '\n')
	}
	return lines, string(b)
}
