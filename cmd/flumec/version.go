package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print flumec's version",
		Example: "  flumec version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "flumec version", flumec.Version)
		},
	}
}
