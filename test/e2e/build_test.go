//go:build unix

package e2e_test

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

// build runs flumec in a folder, and returns the binary that it wrote.
func build(t *testing.T, dir string, env []string, args ...string) []byte {
	t.Helper()
	output := filepath.Join(t.TempDir(), "agent")
	cmd := exec.Command(filepath.Join(binDir, "flumec"), append(args, "-o", output)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	binary, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func TestBuildsAreStaticSmallAndReproducible(t *testing.T) {
	t.Parallel()
	const config = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = f
a1.sources.r1.filegroups.f = /var/log/app/.*\\.log
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = /var/log/out
a1.sinks.k1.channel = c1
`
	here, there, target := t.TempDir(), t.TempDir(), "--target=linux/"+runtime.GOARCH
	harness.WriteFile(t, filepath.Join(here, "a.properties"), config)
	harness.WriteFile(t, filepath.Join(there, "b.conf"), config)
	binary := build(t, here, nil, "a.properties", target)
	again := build(t, there, []string{"TMPDIR=" + there, "CGO_ENABLED=1", "GOFLAGS=-race", "GOPROXY=off", "TZ=Asia/Tokyo"}, "b.conf", target)
	if !bytes.Equal(binary, again) {
		t.Error("two builds of one configuration differ")
	}
	if len(binary) >= 4_500_000 {
		t.Errorf("the agent has %d bytes, and should be under 4.5 MB", len(binary))
	}
	t.Logf("the agent has %d bytes", len(binary))
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		t.Fatal(err)
	}
	if file.Section(".interp") != nil || file.Section(".dynamic") != nil {
		t.Error("the agent is linked dynamically")
	}
}

func TestExamplesAndTemplatesBuildWithNoWarning(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"examples/*/*.properties", "templates/*.properties"} {
		paths, err := filepath.Glob(filepath.Join(harness.Root(), pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			if filepath.Base(filepath.Dir(path)) == "embedded" {
				continue // It becomes a package, and has a test of its own.
			}
			for _, agent := range agentsOf(t, path) {
				t.Run(filepath.Base(filepath.Dir(path))+"/"+agent, func(t *testing.T) {
					t.Parallel()
					build(t, filepath.Dir(path), nil, "--strict", "-n", agent, filepath.Base(path))
				})
			}
		}
	}
}

func agentsOf(t *testing.T, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	report, err := compiler.Check([]compiler.File{{Name: path, Data: data}}, compiler.Options{})
	if err != nil || len(report.Agents()) == 0 {
		t.Fatalf("%s has no agent: %v", path, err)
	}
	return report.Agents()
}
