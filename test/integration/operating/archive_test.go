//go:build integration && slow && linux

package operating_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/internal/harness"
)

// bareHost runs commands with no network, only the given PATH, and a home folder that begins empty.
type bareHost struct {
	t          *testing.T
	home, path string
}

func (h bareHost) run(dir, script string) string {
	h.t.Helper()
	// Go makes the folders of its module cache read-only.
	defer run(h.t, dir, "chmod", "-R", "u+w", h.home)
	return run(h.t, dir, "unshare", "--map-root-user", "--net", "env", "-i", "HOME="+h.home, "PATH="+h.path, "/bin/sh", "-ec", script)
}

func TestArchives(t *testing.T) {
	dist := t.TempDir()
	run(t, harness.Root(), "make", "dist", "DIST="+dist, "TARGETS=linux/"+runtime.GOARCH)
	t.Log(run(t, dist, "sh", "-c", "sha256sum -c SHA256SUMS && du -m *.gz"))
	// An address would end at the comma or the blank.
	unpacked := filepath.Join(t.TempDir(), "a, b")
	run(t, dist, "mkdir", unpacked)
	name := "flumec-" + flumec.Version + "-linux-" + runtime.GOARCH
	run(t, dist, "tar", "-xzf", name+".tar.gz", "-C", unpacked)
	run(t, dist, "tar", "-xzf", name+"-full.tar.gz", "-C", unpacked)
	plain, full := filepath.Join(unpacked, name), filepath.Join(unpacked, name+"-full")

	home, bin := t.TempDir(), t.TempDir()
	run(t, bin, "ln", "-s", filepath.Join(full, "flumec"))
	on := func(t *testing.T) bareHost { return bareHost{t, home, bin} }

	t.Run("plain", func(t *testing.T) {
		works(t, t.TempDir(), filepath.Join(plain, "flumec"))
		hasNotices(t, plain, filepath.Join(plain, "flumec"))
	})
	t.Run("plain without a network", func(t *testing.T) {
		goRoot := run(t, plain, "go", "env", "GOROOT")
		bare := bareHost{t, t.TempDir(), filepath.Join(goRoot, "bin")}
		said := bare.run(plain, "! ./flumec examples/warehouse/loader.properties -o agent")
		if !strings.Contains(said, "-full archive") || strings.Count(said, "\n") > 6 {
			t.Errorf("flumec said:\n%s", said)
		}
	})
	t.Run("steps of the README", func(t *testing.T) {
		steps := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(run(t, full, "cat", "README.md"))
		on(t).run(full, steps[1])
		example := filepath.Join(full, "examples", "access-log")
		agent := harness.StartAgent(t, filepath.Join(example, "agent"), harness.Options{Dir: example})
		harness.WaitLines(t, filepath.Join(example, "out", "archive"), 1)
		if status := agent.Stop(); status != 0 {
			t.Errorf("the agent exited with status %d", status)
		}
	})
	t.Run("an agent with libraries", func(t *testing.T) {
		on(t).run(full, "flumec examples/warehouse/loader.properties --metrics -o loader; ./loader --version")
		hasNotices(t, full, filepath.Join(full, "loader"))
		on(t).run(full, "flumec gen --vendor examples/warehouse/loader.properties -o loader-src")
	})
	// Building every component would take long, and show no more than loading each does.
	t.Run("every library", func(t *testing.T) {
		source := t.TempDir()
		if err := os.CopyFS(source, flumec.Source); err != nil {
			t.Fatal(err)
		}
		run(t, source, "find", ".", "-name", "*_test.go", "-delete")
		run(t, source, "ln", "-s", filepath.Join(full, "toolchain"), "_toolchain")
		for _, system := range []string{"linux", "darwin", "windows"} {
			on(t).run(source, "GOOS="+system+" CGO_ENABLED=0 GOPROXY=file://$PWD/_toolchain/modules _toolchain/go/bin/go list -deps ./runtime/...")
		}
	})
}

// hasNotices fails unless the archive in dir has a notice for each module of a binary.
func hasNotices(t *testing.T, dir, binary string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	if len(info.Deps) < 2 {
		t.Errorf("%s links no library", binary)
	}
	notices := run(t, dir, "cat", "THIRD-PARTY-NOTICES.txt")
	for _, dep := range info.Deps {
		if dep.Path != module && !strings.Contains(notices, "\n"+dep.Path+" "+dep.Version+": ") {
			t.Errorf("there is no notice for %s", dep.Path)
		}
	}
}

// lines returns what follows a prefix, in each line of a file that has it.
func lines(t *testing.T, dir, file, prefix string) (rests []string) {
	t.Helper()
	for line := range strings.Lines(run(t, dir, "cat", file)) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			rests = append(rests, rest)
		}
	}
	if len(rests) == 0 {
		t.Fatalf("%s has no %s", file, prefix)
	}
	return rests
}

// The commands run with Go, and with nothing else than what init has written.
func TestCommandsOfTheWorkflowAndTheDockerfile(t *testing.T) {
	dir, root := t.TempDir(), t.TempDir()
	run(t, dir, buildFlumec(t), "init", "-n", "edge")
	path := run(t, dir, "go", "env", "GOROOT") + "/bin:/usr/bin:/bin"

	const workflow = ".github/workflows/flumec.yml"
	run(t, harness.Root(), "make", ".cache/bin/actionlint")
	run(t, dir, filepath.Join(harness.Root(), ".cache/bin/actionlint"), workflow)
	temp := t.TempDir()
	added := filepath.Join(temp, "path")
	harness.WriteFile(t, added, "")
	for _, command := range lines(t, dir, workflow, "- run: ") {
		stepPath := strings.Join(append(strings.Fields(run(t, dir, "cat", added)), path), ":")
		run(t, dir, "PATH="+stepPath, "RUNNER_TEMP="+temp, "GITHUB_PATH="+added, "bash", "-ec", command)
	}
	run(t, dir, "./"+lines(t, dir, workflow, "path: ")[0], "--version")

	// The image's absolute paths go under root.
	run(t, root, "mkdir", "-p", "usr/local/bin")
	for _, command := range lines(t, dir, "Dockerfile", "RUN ") {
		run(t, dir, "PATH="+root+"/usr/local/bin:"+path, "sh", "-ec", strings.ReplaceAll(command, " /", " "+root+"/"))
	}
	for _, copied := range lines(t, dir, "Dockerfile", "COPY --from=build --chown=10001:10001 ") {
		run(t, root, "test", "-e", "."+strings.Fields(copied)[0])
	}
	entryPoint := strings.Split(strings.Trim(lines(t, dir, "Dockerfile", "ENTRYPOINT ")[0], `["]`), `", "`)
	run(t, filepath.Join(root, "state"), slices.Concat(
		[]string{"PATH=" + root + ":" + path, "HOME=" + root + "/state"}, lines(t, dir, "Dockerfile", "ENV HOME=/var/lib/flumec "),
		[]string{"unshare", "--map-root-user", "--net"}, entryPoint, []string{"--check"})...)
}
