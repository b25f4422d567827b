package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/compiler"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write starter files, or the module of a plug-in",
		Example: "  flumec init interceptor example.com/shop/mask",
	}
	cmd.AddCommand(initPluginCommand("interceptor"), initPluginCommand("source"), initPluginCommand("sink"))
	return cmd
}

func initPluginCommand(kind string) *cobra.Command {
	return &cobra.Command{
		Use:     kind + " IMPORT-PATH",
		Short:   "Make the Go module of your own " + kind,
		Example: "  flumec init " + kind + " example.com/shop/mine",
		Args:    cobra.ExactArgs(1),
		RunE: work(func(cmd *cobra.Command, args []string) error {
			dir, err := compiler.InitPlugin(kind, args[0], ".")
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Wrote ./%s. Test it there with go test ./...\nUse it with type = %s and --with ./%[1]s\n", dir, args[0])
			}
			return err
		}),
	}
}
