package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flumec/flumec/cmd/flumec/internal/status"
)

func statusCommand() *cobra.Command {
	var (
		watch    bool
		interval time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status ADDRESS",
		Short: "Show a running agent's rates, fill and totals, and why it is stuck",
		Long: "Status asks an agent's monitoring port, twice, so as to give rates. The agent must be built\n" +
			"with --metrics, and started with -Dflume.monitoring.type=http.",
		Example: "  flumec status localhost:41414\n  flumec status --watch edge-3",
		Args:    cobra.ExactArgs(1),
		RunE: work(func(cmd *cobra.Command, args []string) error {
			if interval <= 0 {
				return usagef("--interval must be above 0")
			}
			ctx, url := cmd.Context(), status.URL(args[0])
			before, err := status.Fetch(ctx, url)
			for shown := false; err == nil && (watch || !shown); shown = true {
				select {
				case <-time.After(interval):
				case <-ctx.Done():
					return nil
				}
				now, err := status.Fetch(ctx, url)
				if watch && term.IsTerminal(int(os.Stdout.Fd())) {
					fmt.Print("\x1b[H\x1b[2J")
				}
				switch {
				case err == nil:
					fmt.Print(status.Render(before, now))
					before = now
				case !watch:
					return err
				case ctx.Err() == nil:
					fmt.Println(err) // It may be restarting.
				}
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep showing it until interrupted")
	cmd.Flags().DurationVar(&interval, "interval", time.Second, "the `time` that rates are measured over")
	return cmd
}
