package main

import (
	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/findings"
)

func checkCommand() *cobra.Command {
	var (
		in     input
		format string
	)
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Report every mistake in a configuration",
		Long:  "Check reports every mistake in the files' agents. It needs no Go and no network.",
		Example: "  flumec check agent.properties\n  flumec check --strict --no-warn exec-tail agent.properties\n" +
			"  flumec check --format sarif agent.properties > flumec.sarif",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			write := findings.Formats[format]
			if write == nil && format != "text" {
				return usagef("--format takes text, json, sarif or github, not %q", format)
			}
			report, err := in.check(cmd.Context(), args)
			if err != nil {
				return err
			}
			if write == nil {
				return in.print(cmd.ErrOrStderr(), report)
			}
			if err := write(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			return in.verdict(report)
		}),
	}
	in.register(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "the `format`: text, or json, sarif or github on standard output")
	offer(cmd, "format", "text", "json", "sarif", "github")
	return cmd
}
