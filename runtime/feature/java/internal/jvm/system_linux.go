package jvm

import (
	"os"
	"syscall"
)

// childAttributes keeps a terminal's Ctrl-C from the JVM, and has even a frozen JVM die with the agent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killOffspring kills the programs that a JVM has started, which are in its process group.
func killOffspring(jvm *os.Process) {
	_ = syscall.Kill(-jvm.Pid, syscall.SIGKILL) // Usually there are none.
}
