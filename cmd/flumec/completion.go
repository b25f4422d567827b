package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/compiler"
)

// addCompletion adds cobra's own commands now, so that they get examples too.
func addCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  flumec help check"
		case "completion":
			cmd.Example = "  source <(flumec completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  flumec completion " + shell.Name() + " > flumec." + shell.Name()
			}
		}
	}
}

// offer has the shell complete a flag's value with one of choices.
func offer(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// complete has the shell complete the values of the input's flags.
func (in *input) complete(cmd *cobra.Command) {
	offer(cmd, "no-warn", slices.Sorted(maps.Keys(compiler.Warnings()))...)
	offer(cmd, "flume", "1.6", "1.7", "1.8", "1.9", "1.10", "1.11")
	agents := func(cmd *cobra.Command, paths []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		// The settings file is left out, since it may name plug-ins to download.
		if files, err := origin.Files(paths, 0).Read(cmd.Context()); err == nil {
			if report, err := compiler.Check(files, compiler.Options{Encoding: in.options.Encoding}); err == nil {
				names = report.Agents()
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("name", agents))
}
