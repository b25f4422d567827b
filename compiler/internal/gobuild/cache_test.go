//go:build unix

package gobuild

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useGo puts a go on the PATH that has a version, and builds an empty file.
func useGo(t *testing.T, version string) {
	dir := t.TempDir()
	script := "#!/bin/sh\nif [ $1 = build ]; then : >\"$6\"; else echo " + version + "; fi\n"
	must(t, os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o777))
	t.Setenv("PATH", dir)
}

func cached(t *testing.T, m *Module) string {
	t.Helper()
	binary, err := m.Cached(t.Context())
	must(t, err)
	return binary
}

func emptyCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestTheCacheNoticesAnotherGo(t *testing.T) {
	emptyCache(t)
	m := &Module{}
	useGo(t, "go1.26.1")
	old := cached(t, m)
	must(t, os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)))
	useGo(t, "go1.26.2")
	updated := cached(t, m)
	if updated == old {
		t.Error("the old Go's binary is still used")
	}
	t.Setenv("PATH", "")
	if got := cached(t, m); got != updated {
		t.Errorf("with no Go, the binary is %s", got)
	}
}

func TestTheCachePrunesItselfWithoutABuild(t *testing.T) {
	emptyCache(t)
	useGo(t, "go1.26.1")
	m := &Module{}
	dir := filepath.Dir(cached(t, m))
	for i := range 2 * cacheSize {
		path := filepath.Join(dir, fmt.Sprint("agent-", i))
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	_, err := os.Stat(cached(t, m))
	must(t, err)
	if left, _ := os.ReadDir(dir); len(left) != cacheSize {
		t.Errorf("%d binaries are left", len(left))
	}
}

func TestAPrivateBuildIsForItsUserAlone(t *testing.T) {
	useGo(t, "go1.26.1")
	output := filepath.Join(t.TempDir(), "agent")
	must(t, (&Module{Private: true}).Build(t.Context(), output, Options{}))
	info, err := os.Stat(output)
	must(t, err)
	if info.Mode()&0o077 != 0 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
