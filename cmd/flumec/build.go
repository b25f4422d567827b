package main

import (
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/progress"
	"github.com/flumec/flumec/compiler"
)

var targetForm = regexp.MustCompile(`^([a-z0-9]+/[a-z0-9]+)?$`)

// buildFlags is the flags of a build, on the command line or in a line of the settings file.
type buildFlags struct {
	in      input
	output  string
	options compiler.BuildOptions
}

func (f *buildFlags) register(cmd *cobra.Command) {
	f.in.register(cmd)
	f.in.registerMetrics(cmd)
	f.in.registerConfigurable(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "the `file` to write, or with --all the folder")
	cmd.Flags().StringVar(&f.options.Target, "target", "", "the `os/arch` to build for, such as linux/arm64")
	offer(cmd, "target", "linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64")
}

func (f *buildFlags) checkTarget() error {
	if !targetForm.MatchString(f.options.Target) {
		return usagef("--target takes a system and an architecture, such as linux/arm64, not %q", f.options.Target)
	}
	return nil
}

func buildCommand() *cobra.Command {
	var (
		f   buildFlags
		all bool
	)
	cmd := &cobra.Command{
		Use:   "flumec FILE... -o AGENT",
		Short: "Compile a Flume configuration into one static binary",
		Long: "flumec checks Apache Flume properties files, and builds a static agent that links only\n" +
			"the components they name. Later files override earlier ones. Building needs Go.",
		Example: "  flumec agent.properties -o agent\n  flumec base.properties prod.properties -n a1 --target linux/arm64 -o agent\n" +
			"  flumec --all -o bin",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			if err := f.checkTarget(); err != nil {
				return err
			}
			if all && f.output == "" {
				return usagef("name the folder for the binaries with -o, or use 'flumec check --all'")
			}
			if all {
				return buildAll(cmd, args, f.output)
			}
			if _, err := os.Stat(args[0]); err != nil {
				if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
					return usagef("%q is neither a file nor a command; did you mean %q?", args[0], meant[0])
				}
			}
			if f.output == "" {
				return usagef("name the binary to write with -o, or use 'flumec check' or 'flumec run'")
			}
			program, err := f.in.program(cmd, args)
			if err != nil {
				return err
			}
			defer progress.Show()()
			return program.Build(cmd.Context(), f.output, f.options)
		}),
		SuggestionsMinimumDistance: 2,
	}
	f.register(cmd)
	registerAll(cmd, &all)
	return cmd
}
