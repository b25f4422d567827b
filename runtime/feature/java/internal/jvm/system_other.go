//go:build !linux

package jvm

import "syscall"

// childAttributes has nothing to add: the JVM halts when its standard input ends.
func childAttributes() *syscall.SysProcAttr { return nil }
