//go:build !linux

package jvm

import (
	"os"
	"syscall"
)

// childAttributes has nothing to add: the JVM halts when its standard input ends.
func childAttributes() *syscall.SysProcAttr { return nil }

// killOffspring does nothing, since here the JVM has no process group of its own.
func killOffspring(*os.Process) {}
