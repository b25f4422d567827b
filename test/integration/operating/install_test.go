//go:build integration && slow && unix

package operating_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

const module = "github.com/flumec/flumec"

// clone returns a clone of what is committed.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "--depth=1", "file://"+harness.Root(), ".")
	return dir
}

func remove(t *testing.T, dir string) {
	t.Helper()
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
}

// delivers fails unless the agent in dir, built from counting, works.
func delivers(t *testing.T, dir string) {
	t.Helper()
	p := harness.StartAgent(t, filepath.Join(dir, "agent"), harness.Options{Dir: dir})
	if lines := harness.WaitLines(t, filepath.Join(dir, "out"), 3); p.Stop() != 0 || !slices.Equal(lines, []string{"0", "1", "2"}) {
		t.Errorf("the agent wrote %q", lines)
	}
}

// works uses a flumec in dir: its templates, and its runtime with no network.
func works(t *testing.T, dir string, flumec ...string) {
	t.Helper()
	run(t, dir, append(flumec, "init")...)
	run(t, dir, append(flumec, "check", "--strict", "agent.properties")...)
	harness.WriteFile(t, filepath.Join(dir, "a.properties"), counting+"out")
	run(t, dir, slices.Concat([]string{"GOPROXY=off"}, flumec, []string{"a.properties", "-o", "agent"})...)
	delivers(t, dir)
}

func TestInstalledFromAClone(t *testing.T) {
	checkout, bin := clone(t), t.TempDir()
	run(t, checkout, "GOBIN="+bin, "CGO_ENABLED=0", "go", "install", "-trimpath", "./cmd/flumec")
	remove(t, checkout)
	works(t, t.TempDir(), filepath.Join(bin, "flumec"))
}

func TestAsAToolOfAnotherModule(t *testing.T) {
	checkout, dir := clone(t), t.TempDir()
	// The module starts with flumec's own requirements, so that nothing is looked up.
	run(t, dir, "cp", filepath.Join(checkout, "go.mod"), filepath.Join(checkout, "go.sum"), ".")
	run(t, dir, "go", "mod", "edit", "-module=example.com/shop",
		"-require="+module+"@v0.0.0", "-replace="+module+"="+checkout, "-tool="+module+"/cmd/flumec")
	run(t, dir, "go", "mod", "vendor")
	remove(t, checkout)
	works(t, dir, "go", "tool", "flumec")
}

func TestOtherTargets(t *testing.T) {
	flumec, dir := buildFlumec(t), t.TempDir()
	harness.WriteFile(t, filepath.Join(dir, "a.properties"), counting+"out")
	for _, target := range []string{"linux/arm64", "darwin/arm64", "windows/amd64"} {
		run(t, dir, "GOPROXY=off", flumec, "a.properties", "--target", target, "-o", "agent")
		info, err := buildinfo.ReadFile(filepath.Join(dir, "agent"))
		if err != nil {
			t.Fatal(err)
		}
		built := map[string]string{}
		for _, s := range info.Settings {
			built[s.Key] = s.Value
		}
		if got := built["GOOS"] + "/" + built["GOARCH"]; got != target || built["CGO_ENABLED"] != "0" {
			t.Errorf("--target %s built %v", target, built)
		}
	}
}

func TestVendoredModuleBuildsOffline(t *testing.T) {
	flumec, dir := buildFlumec(t), t.TempDir()
	// Reading this charset takes a library.
	harness.WriteFile(t, filepath.Join(dir, "a.properties"), counting+`out
a1.sources.r.interceptors = i
a1.sources.r.interceptors.i.type = search_replace
a1.sources.r.interceptors.i.searchPattern = x
a1.sources.r.interceptors.i.charset = GBK`)
	run(t, dir, flumec, "gen", "--vendor", "a.properties", "-o", "src")
	src := filepath.Join(dir, "src")
	if listed := run(t, src, "cat", "vendor/modules.txt"); !strings.Contains(listed, "golang.org/x/text/") {
		t.Fatalf("no library was vendored:\n%s", listed)
	}
	run(t, src, "GOPROXY=off", "GOFLAGS=", "GOMODCACHE="+t.TempDir(), "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", "../agent", ".")
	delivers(t, dir)
}
