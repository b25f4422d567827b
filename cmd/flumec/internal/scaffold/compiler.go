package scaffold

import (
	"errors"
	"os"
	"runtime"
)

// ErrOtherSystem says that this flumec would not run in a container or a workflow.
var ErrOtherSystem = errors.New("this flumec is for another system")

// RunsFlumec reports whether the kind's file needs the project's copy of flumec.
func (k Kind) RunsFlumec() bool { return k.Name == "docker" || k.Name == "github" }

// Arch returns the architecture on which the Dockerfile and the workflow run flumec.
func (Project) Arch() string {
	if runtime.GOARCH == "arm64" {
		return "arm64"
	}
	return "amd64"
}

// Release returns the name of the archive that has that flumec.
func (p Project) Release() string { return "flumec-" + p.Version() + "-linux-" + p.Arch() }

// Compiler returns the path of the project's copy of it.
func (p Project) Compiler() string { return ".flumec/" + p.Release() }

// CopyCompiler copies the running flumec into the project, since it has no address that a
// build could fetch it from. If a copy is there, the error is fs.ErrExist.
func (p Project) CopyCompiler() error {
	if _, err := os.Stat(p.Compiler()); err == nil {
		return os.ErrExist
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != p.Arch() {
		return ErrOtherSystem
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	data, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return create(p.Compiler(), data, 0o777)
}
