package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// minGo is the oldest Go that builds the runtime.
const minGo = "go1.26"

const installGo = "install Go 1.26 or later from https://go.dev/dl and put its bin folder on PATH"

// Options says how to build.
type Options struct {
	// Target is GOOS/GOARCH. If it is empty, those variables or else this machine decide.
	Target string
}

// Build builds the module into a static binary. The same module and Go version
// give the same bytes anywhere. If compiling fails, the source is left for reading.
func (m *Module) Build(ctx context.Context, output string, options Options) error {
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name the file to write", output)
	}
	dir, err := os.MkdirTemp("", "flumec-")
	if err != nil {
		return err
	}
	keep := false
	defer func() {
		if !keep {
			_ = os.RemoveAll(dir) // It is a temporary folder.
		}
	}()

	g := goTool{dir: dir}
	if system, arch, ok := strings.Cut(options.Target, "/"); ok {
		g.env = []string{"GOOS=" + system, "GOARCH=" + arch}
	}
	if m.merged {
		g.env = append(g.env, "GOFLAGS=-mod=mod")
	}
	if err := m.Write(dir); err != nil {
		return err
	}
	if err := g.checkVersion(ctx); err != nil {
		return err
	}
	g.private = m.Private
	_, err = g.run(ctx, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output, ".")
	if err != nil && ctx.Err() == nil {
		if missing := g.missingLibraries(ctx, err); missing != nil {
			return missing
		}
		keep = true
		// A plug-in's errors point at its own files, not at the copies.
		return fmt.Errorf("%s\nThe generated source is in %s", strings.NewReplacer(m.origins...).Replace(err.Error()), dir)
	}
	if err != nil || !m.Private {
		return err
	}
	// Go leaves an output alone that is up to date. The output may also be a device.
	info, err := os.Stat(output)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return os.Chmod(output, info.Mode()&0o700)
}

// goTool runs the go command in a module, whatever the user's own Go settings.
type goTool struct {
	dir string
	env []string
	// private has it make files for this user alone, in its own cache too.
	private bool
}

func (g goTool) command(ctx context.Context, args ...string) *exec.Cmd {
	// The Go of a full archive wins over any other, so that it gives the same bytes on every host.
	program, bundleEnv := "go", []string(nil)
	if b := ownBundle(); b != nil {
		program, bundleEnv = b.program(), b.environment(ctx)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	if g.private && runtime.GOOS != "windows" {
		// Only a shell can set the umask of one child.
		cmd = exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `umask 077 && exec "$0" "$@"`, program}, args...)...)
	}
	cmd.Dir = g.dir
	cmd.Env = append(cmd.Environ(), bundleEnv...)
	// An empty GOFLAGS would let the user's go env file speak.
	cmd.Env = append(append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=readonly"), g.env...)
	return cmd
}

func (g goTool) run(ctx context.Context, args ...string) (string, error) {
	output, err := g.command(ctx, args...).CombinedOutput()
	if output = bytes.TrimSpace(output); err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return string(output), nil
}

var goVersion = regexp.MustCompile(`\bgo1(\.\d+)*`)

// checkVersion asks within the module, where a Go that can fetch a newer one does so.
func (g goTool) checkVersion(ctx context.Context) error {
	said, err := g.run(ctx, "version")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("building an agent needs Go, and there is no go on PATH; " + installGo + ", or use " + fullArchive)
	}
	if err != nil {
		g.dir, g.env = filepath.Dir(g.dir), []string{"GOTOOLCHAIN=local"}
		said, _ = g.run(ctx, "version") // The first error says more.
	}
	// The last one, since a line about a download may come first.
	if found := goVersion.FindAllString(said, -1); len(found) > 0 && version.Compare(found[len(found)-1], minGo) < 0 {
		return fmt.Errorf("building an agent needs %s, and the go on PATH is %s; %s", minGo, found[len(found)-1], installGo)
	}
	if err != nil {
		return fmt.Errorf("%w\nIf this Go does not work, %s", err, installGo)
	}
	return nil
}

// Vendor copies the libraries of a module that Write has put in dir into it.
func (m *Module) Vendor(ctx context.Context, dir string) error {
	g := goTool{dir: dir, env: []string{"GOFLAGS=-mod=mod"}}
	if err := g.checkVersion(ctx); err != nil {
		return err
	}
	_, err := g.run(ctx, "mod", "vendor")
	if err != nil {
		return cmp.Or(g.missingLibraries(ctx, err), err)
	}
	return nil
}
