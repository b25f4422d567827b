package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/compiler"
)

func componentsCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:     "components [TYPE]",
		Short:   "List the types of component, or the keys of one",
		Example: "  flumec components\n  flumec components TAILDIR",
		Args:    cobra.MaximumNArgs(1),
		RunE: work(func(cmd *cobra.Command, args []string) error {
			describe := compiler.ComponentList
			if len(args) > 0 {
				describe = func() (string, error) { return compiler.ComponentText(args[0]) }
			} else if markdown {
				describe = compiler.ReferenceMarkdown
			}
			text, err := describe()
			fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		}),
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print every type and key as the manual's reference page")
	return cmd
}
