package jvm

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from the JVM, and has even a frozen JVM die with the agent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
