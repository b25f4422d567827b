package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func runCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:     "run FILE... [-- AGENT FLAGS]",
		Short:   "Build the agent and run it",
		Long:    "Run builds the agent and runs it. It passes on -D flags, signals and the exit status.",
		Example: "  flumec run agent.properties\n  flumec run agent.properties -Dport=4141 -- --log-level warn",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			agentArgs := in.defines()
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, agentArgs = args[:dash], append(agentArgs, args[dash:]...)
			}
			program, err := in.program(cmd, args)
			if err != nil {
				return err
			}
			binary, err := program.Cached(cmd.Context())
			if err != nil {
				return err
			}
			return supervise(binary, agentArgs)
		}),
	}
	in.register(cmd)
	in.registerMetrics(cmd)
	return cmd
}

// supervise runs an agent, and passes on signals and its exit status.
func supervise(binary string, args []string) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	agent := exec.Command(binary, args...)
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	followParent(agent)
	if err := agent.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- agent.Wait() }()
	for {
		select {
		case s := <-signals:
			_ = agent.Process.Signal(s) // It may just have exited.
		case err := <-exited:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
				return exitError(exit.ExitCode())
			}
			return err
		}
	}
}
