package supervise

import (
	"os/exec"
	"syscall"
)

// followParent has the agent stop cleanly if flumec is killed.
func followParent(agent *exec.Cmd) {
	agent.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
