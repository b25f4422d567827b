//go:build !linux

package main

import "os/exec"

func followParent(*exec.Cmd) {}
