package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/expect"
	"github.com/flumec/flumec/compiler"
)

// comparison is a run of flumec try --compare.
type comparison struct {
	cmd       *cobra.Command
	in        *input
	files     []string
	source    string
	trialArgs []string
}

// run passes the sample through the Java classes and through their replacements, and fails if any event differs.
func (c comparison) run() error {
	mapped, err := c.trial(false)
	if err != nil {
		return err
	}
	inJava, err := c.trial(true)
	if err != nil {
		return err
	}
	if !inJava.HostsJava() || sameFlow(inJava, mapped) {
		return usagef("--compare needs a class of this source that is in a --jar and also has a --map")
	}
	sample, err := io.ReadAll(c.cmd.InOrStdin())
	if err != nil {
		return err
	}

	began := time.Now()
	javaOutput, err := c.output(inJava, sample)
	if err != nil {
		return err
	}
	mappedOutput, err := c.output(mapped, sample)
	if err != nil {
		return err
	}
	differences, total := expect.Differ(javaOutput, mappedOutput, began)
	switch {
	case total == 0:
		return errors.New("standard input has no events, so nothing was compared")
	case len(differences) > 0:
		fmt.Fprintln(c.cmd.OutOrStdout(), strings.Join(differences, "\n"))
		return fmt.Errorf("%d of %d events differ", len(differences), total)
	}
	fmt.Fprintf(c.cmd.OutOrStdout(), "all %d events agree\n", total)
	return nil
}

func (c comparison) trial(unmapped bool) (*compiler.Program, error) {
	c.in.unmapped = unmapped
	program, err := c.in.program(c.cmd, c.files)
	if err != nil {
		return nil, err
	}
	return program.Trial(c.source)
}

// sameFlow reports whether two trials have the same types of component.
func sameFlow(a, b *compiler.Program) bool {
	var first, second strings.Builder
	err := errors.Join(a.Explain(&first, "json"), b.Explain(&second, "json"))
	return err == nil && first.String() == second.String()
}

func (c comparison) output(program *compiler.Program, sample []byte) (string, error) {
	binary, err := build(c.cmd.Context(), program)
	if err != nil {
		return "", err
	}
	trial := exec.CommandContext(c.cmd.Context(), binary, c.trialArgs...)
	trial.Stdin = bytes.NewReader(sample)
	trial.Stderr = c.cmd.ErrOrStderr()
	output, err := trial.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return "", exitError(exitFailed)
	}
	return string(output), err
}
