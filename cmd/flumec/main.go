// Command flumec compiles Apache Flume configurations into static agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// exitError ends the process with a status. What went wrong has been printed.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// workError is a failure of a command that was used correctly.
type workError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends work that takes no context.
	cmd, err := rootCommand().ExecuteContextC(ctx)
	stop()
	if status, ok := errors.AsType[exitError](err); ok {
		os.Exit(int(status))
	}
	if _, ok := errors.AsType[workError](err); ok {
		fmt.Fprintf(os.Stderr, "flumec: %v\n", err)
		os.Exit(exitFailed)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "flumec: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		os.Exit(exitUsage)
	}
}

func rootCommand() *cobra.Command {
	root := buildCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = flumec.Version, true, true
	root.AddCommand(checkCommand(), genCommand(), runCommand(), channelCommand(), componentsCommand(), initCommand(), statusCommand(),
		avroClientCommand(), agentCommand(), explainCommand(), tryCommand(), versionCommand())
	addCompletion(root)
	return root
}

// usageError is a wrong command line that only a command's own work can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// work adapts what a command does, so that its errors are told from wrong usage.
func work(do func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := do(cmd, args)
		_, isUsage := errors.AsType[usageError](err)
		_, isExit := errors.AsType[exitError](err)
		if err == nil || isUsage || isExit || errors.Is(err, compiler.ErrOption) {
			return err
		}
		return workError{err}
	}
}
