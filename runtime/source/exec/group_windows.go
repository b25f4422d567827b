package exec

import (
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

func signalGroup(process *os.Process, _ bool) { _ = process.Kill() }
