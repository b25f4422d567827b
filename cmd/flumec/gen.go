package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func genCommand() *cobra.Command {
	var (
		in           input
		output, name string
		vendor       bool
	)
	cmd := &cobra.Command{
		Use:   "gen FILE... -o DIR",
		Short: "Write the agent as a Go module, or as a package to embed",
		Example: "  flumec gen agent.properties -o agent-src && cd agent-src && go build\n" +
			"  flumec gen --package shipper -o shipper shipper.properties",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			if output = cmp.Or(output, name); output == "" {
				return usagef("name the folder to write with -o")
			}
			program, err := in.program(cmd, args)
			switch {
			case err != nil:
				return err
			case vendor:
				return program.WriteVendored(cmd.Context(), output)
			case name == "":
				return program.Write(output)
			}
			missing, err := program.WritePackage(name, output)
			if err == nil && len(missing) > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "flumec: the package needs libraries; run: go get %s && go mod tidy\n", strings.Join(missing, " "))
			}
			return err
		}),
	}
	in.register(cmd)
	in.registerMetrics(cmd)
	in.registerConfigurable(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `folder` to write")
	cmd.Flags().StringVar(&name, "package", "", "write a package with this `name`, with Start, Put, PutAll and Stop")
	cmd.Flags().BoolVar(&vendor, "vendor", false, "copy the libraries in too, so that the module builds offline")
	cmd.MarkFlagsMutuallyExclusive("package", "vendor")
	return cmd
}
