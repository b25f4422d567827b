//go:build !linux

package supervise

import "os/exec"

func followParent(*exec.Cmd) {}
