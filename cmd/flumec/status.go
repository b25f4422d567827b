package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/status"
	"github.com/flumec/flumec/runtime/agent"
)

func statusCommand() *cobra.Command {
	var view agent.StatusView
	cmd := &cobra.Command{
		Use:   "status ADDRESS",
		Short: "Show a running agent's rates, fill and totals, and why it is stuck",
		Long: "Status asks an agent's monitoring port, twice, so as to give rates. The agent must be built\n" +
			"with --metrics, and started with -Dflume.monitoring.type=http.",
		Example: "  flumec status localhost:41414\n  flumec status --watch edge-3",
		Args:    cobra.ExactArgs(1),
		RunE: work(func(cmd *cobra.Command, args []string) error {
			if view.Interval <= 0 {
				return usagef("--interval must be above 0")
			}
			ctx, url := cmd.Context(), status.URL(args[0])
			return view.Show(ctx, os.Stdout, func() (agent.Status, error) { return status.Fetch(ctx, url) })
		}),
	}
	cmd.Flags().BoolVarP(&view.Watch, "watch", "w", false, "keep showing it until interrupted")
	cmd.Flags().DurationVar(&view.Interval, "interval", time.Second, "the `time` that rates are measured over")
	cmd.Flags().BoolVar(&view.JSON, "json", false, "write every counter as a line of JSON")
	return cmd
}
