package main

import "github.com/spf13/cobra"

func explainCommand() *cobra.Command {
	var (
		in     input
		format string
	)
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Draw the flow, list the settings in effect, and give each path its guarantee",
		Long: "Explain shows what an agent will do. Secrets are hidden, and a value that the agent reads\n" +
			"when it starts is shown as its reference. It needs no Go and no network.",
		Example: "  flumec explain agent.properties\n  flumec explain --format mermaid agent.properties > flow.mmd",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			program, err := in.program(cmd, args)
			if err != nil {
				return err
			}
			return program.Explain(cmd.OutOrStdout(), format)
		}),
	}
	in.register(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "the `format`: text, json or mermaid")
	offer(cmd, "format", "text", "json", "mermaid")
	return cmd
}
