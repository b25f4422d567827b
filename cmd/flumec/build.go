package main

import (
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/progress"
	"github.com/flumec/flumec/compiler"
)

var targetForm = regexp.MustCompile(`^([a-z0-9]+/[a-z0-9]+)?$`)

func buildCommand() *cobra.Command {
	var (
		in      input
		output  string
		options compiler.BuildOptions
	)
	cmd := &cobra.Command{
		Use:   "flumec FILE... -o AGENT",
		Short: "Compile a Flume configuration into one static binary",
		Long: "flumec checks Apache Flume properties files, and builds a static agent that links only\n" +
			"the components they name. Later files override earlier ones. Building needs Go.",
		Example: "  flumec agent.properties -o agent\n  flumec base.properties prod.properties -n a1 --target linux/arm64 -o agent",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			if _, err := os.Stat(args[0]); err != nil {
				if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
					return usagef("%q is neither a file nor a command; did you mean %q?", args[0], meant[0])
				}
			}
			if output == "" {
				return usagef("name the binary to write with -o, or use 'flumec check' or 'flumec run'")
			}
			if !targetForm.MatchString(options.Target) {
				return usagef("--target takes a system and an architecture, such as linux/arm64, not %q", options.Target)
			}
			program, err := in.program(cmd, args)
			if err != nil {
				return err
			}
			defer progress.Show()()
			return program.Build(cmd.Context(), output, options)
		}),
		SuggestionsMinimumDistance: 2,
	}
	in.register(cmd)
	in.registerMetrics(cmd)
	in.registerConfigurable(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write")
	cmd.Flags().StringVar(&options.Target, "target", "", "the `os/arch` to build for, such as linux/arm64")
	offer(cmd, "target", "linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64")
	return cmd
}
