package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/expect"
)

func tryCommand() *cobra.Command {
	var (
		in               input
		source, expected string
		headers          []string
		json, both       bool
	)
	cmd := &cobra.Command{
		Use:   "try FILE...",
		Short: "Pass lines through the interceptors and the selector, and show where each would go",
		Long: "Try makes an event of each line of standard input, and runs the generated interceptors and\n" +
			"selector on it. It touches no destination and no stored state. The source does not run, so give\n" +
			"the headers that it would set with --header or --json. It needs Go.",
		Example: "  flumec try agent.properties < sample.log\n" +
			"  flumec try agent.properties -H timestamp=1700000000000 --expect sample.expected < sample.log",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			trialArgs := in.defines()
			for _, header := range headers {
				if strings.Index(header, "=") < 1 {
					return usagef("--header takes NAME=VALUE, not %q", header)
				}
				trialArgs = append(trialArgs, "-H"+header)
			}
			if json {
				trialArgs = append(trialArgs, "-json")
			}
			in.hushWarnings()
			if both {
				return comparison{cmd: cmd, in: &in, files: args, source: source, trialArgs: trialArgs}.run()
			}
			program, err := in.program(cmd, args)
			if err == nil {
				program, err = program.Trial(source)
			}
			switch {
			case err != nil:
				return err
			case !cmd.Flags().Changed("expect"):
				return execute(cmd, program, trialArgs, nil)
			}
			want, err := os.ReadFile(expected)
			if err != nil {
				return err
			}
			binary, err := build(cmd.Context(), program)
			if err != nil {
				return err
			}
			return compare(cmd, exec.CommandContext(cmd.Context(), binary, trialArgs...), expected, string(want))
		}),
	}
	in.register(cmd)
	cmd.Flags().StringVar(&source, "source", "", "the `name` of the source, if the agent has several")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "give each event a header, as `NAME=VALUE`")
	cmd.Flags().BoolVar(&json, "json", false, `read each line as {"headers":{...},"body":"..."}`)
	cmd.Flags().StringVar(&expected, "expect", "", "fail unless the output matches this `file`, in which "+expect.Wildcard+" is any text")
	cmd.Flags().BoolVar(&both, "compare", false, "run Java classes and their --map replacements, and fail if any event differs")
	cmd.MarkFlagsMutuallyExclusive("compare", "expect")
	return cmd
}

// compare runs a trial, and fails unless it prints what the named file has.
func compare(cmd *cobra.Command, trial *exec.Cmd, name, want string) error {
	trial.Stdin, trial.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr()
	got, err := trial.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitError(exitFailed)
	} else if err != nil {
		return err
	}
	if len(got) == 0 {
		return errors.New("standard input has no events, so nothing was tested")
	}
	differences := expect.Compare(want, string(got))
	if len(differences) == 0 {
		return nil
	}
	fmt.Fprintln(cmd.ErrOrStderr(), strings.Join(differences, "\n"))
	return fmt.Errorf("%d of the events did not match %s", len(differences), name)
}
