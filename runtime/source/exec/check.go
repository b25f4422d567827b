package exec

import (
	"context"
	"os/exec"
	"slices"
	"strings"
)

// Probe implements component.Prober. It finds the program, and does not run it.
func (c *command) Probe(context.Context) error {
	_, err := exec.LookPath(slices.Concat(c.config.Shell, strings.Fields(c.config.Command))[0])
	return err
}
