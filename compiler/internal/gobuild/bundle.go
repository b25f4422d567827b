package gobuild

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// bundle is what a full archive has beside flumec: Go, and the libraries of the
// runtime in the layout of a module proxy. Package internal/dist writes it.
type bundle struct{ goRoot, modules string }

// ownBundle returns nil if this flumec has none.
var ownBundle = sync.OnceValue(func() *bundle {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	// A link on PATH may lead to the unpacked archive.
	self, err = filepath.EvalSymlinks(self)
	if err != nil {
		return nil
	}
	dir := filepath.Join(filepath.Dir(self), "toolchain")
	b := &bundle{goRoot: filepath.Join(dir, "go"), modules: filepath.Join(dir, "modules")}
	for _, path := range []string{b.program(), b.modules} {
		if _, err := os.Stat(path); err != nil {
			return nil
		}
	}
	return b
})

func (b *bundle) program() string { return filepath.Join(b.goRoot, "bin", "go") }

// environment has the go command use the bundle first. The user's own proxies come
// after it, for what plug-ins import.
func (b *bundle) environment(ctx context.Context) []string {
	env := []string{"GOROOT=" + b.goRoot, "GOTOOLCHAIN=local"}
	ask := exec.CommandContext(ctx, b.program(), "env", "GOPROXY")
	ask.Env = append(ask.Environ(), env...)
	theirs, _ := ask.Output() // If this Go does not work, the next command says why.

	// A comma would end the address.
	ours := strings.ReplaceAll((&url.URL{Scheme: "file", Path: b.modules}).String(), ",", "%2C")
	return append(env, "GOPROXY="+ours+","+strings.TrimSpace(string(theirs)))
}
