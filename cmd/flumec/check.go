package main

import "github.com/spf13/cobra"

func checkCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:     "check FILE...",
		Short:   "Report every mistake in a configuration",
		Long:    "Check reports every mistake in the files' agents. It needs no Go and no network.",
		Example: "  flumec check agent.properties\n  flumec check --strict --no-warn exec-tail agent.properties",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			report, err := in.check(cmd.Context(), args)
			if err != nil {
				return err
			}
			return in.print(cmd.ErrOrStderr(), report)
		}),
	}
	in.register(cmd)
	return cmd
}
