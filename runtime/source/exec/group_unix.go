//go:build unix

package exec

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup gives the command a process group, so that a stop reaches a whole pipeline.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(process *os.Process, kill bool) {
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-process.Pid, signal) // The group may be gone already.
}
