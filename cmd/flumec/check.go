package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/findings"
	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/compiler"
)

func checkCommand() *cobra.Command {
	var (
		in         input
		format     string
		all, merge bool
	)
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Report every mistake in a configuration",
		Long: "Check reports every mistake in the files' agents. It needs no Go and no network.\n" +
			"Files that are each a whole agent are checked each alone.",
		Example: "  flumec check agent.properties\n  flumec check --strict --no-warn exec-tail *.properties\n" +
			"  flumec check --all --format sarif > flumec.sarif",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			write := findings.Formats[format]
			if write == nil && format != "text" {
				return usagef("--format takes text, json, sarif or github, not %q", format)
			}
			var (
				total  compiler.Report
				failed error // of listed agents, which have verdicts of their own
			)
			if all {
				agents, err := listedAgents(cmd, args)
				if err != nil {
					return err
				}
				outcomes := cmd.OutOrStdout()
				if write != nil {
					outcomes = io.Discard // The document must stand alone.
				}
				failed = forEach(cmd, agents, func(agent *listedAgent) error { return agent.checkInto(cmd.Context(), &total, outcomes) })
			} else if err := in.checkEach(cmd.Context(), args, merge, &total); err != nil {
				return err
			}
			if write == nil {
				return cmp.Or(failed, in.print(cmd.ErrOrStderr(), &total))
			}
			return cmp.Or(write(cmd.OutOrStdout(), &total), failed, in.verdict(&total))
		}),
	}
	in.register(cmd)
	registerAll(cmd, &all)
	cmd.Flags().BoolVar(&merge, "merge", false, "let later files override earlier ones, as a build does, even if each is a whole agent")
	cmd.Flags().StringVar(&format, "format", "text", "the `format`: text, or json, sarif or github on standard output")
	offer(cmd, "format", "text", "json", "sarif", "github")
	return cmd
}

// checkEach checks each set of files that belong together, and adds what it finds to total.
func (in *input) checkEach(ctx context.Context, paths []string, merge bool, total *compiler.Report) error {
	files, err := origin.Files(paths, 0).Read(ctx)
	if err != nil {
		return err
	}
	files, err = withoutSettingsFile(files)
	if err != nil {
		return err
	}
	sets := [][]compiler.File{files}
	if !merge {
		sets = compiler.Separate(files, in.options)
	}
	for _, set := range sets {
		report, err := in.checkFiles(ctx, set, filepath.Dir(set[0].Name))
		if err != nil {
			return err
		}
		addReport(total, report)
	}
	return nil
}

// checkInto fails if a build would refuse the agent's files. If not, it writes a line to outcomes.
func (a *listedAgent) checkInto(ctx context.Context, total *compiler.Report, outcomes io.Writer) error {
	report, checked, err := a.checkIfChanged(ctx)
	if err != nil {
		return err
	}
	addReport(total, report)
	if err := a.in.verdict(report); err != nil {
		return err
	}
	if !checked {
		fmt.Fprintln(outcomes, "Unchanged", a.name)
		return nil
	}
	if _, err := report.Program(); err != nil {
		return err
	}
	fmt.Fprintln(outcomes, "Checked", a.name)
	return nil
}

func (a *listedAgent) checkIfChanged(ctx context.Context) (report *compiler.Report, checked bool, err error) {
	files, err := origin.Files(a.files, 0).Read(ctx)
	if err != nil {
		return nil, false, err
	}
	files, err = withoutSettingsFile(files)
	if err != nil {
		return nil, false, err
	}
	options, err := a.in.settings(ctx, filepath.Dir(a.files[0]))
	if err != nil {
		return nil, false, err
	}
	cache, cacheErr := os.UserCacheDir()
	first, pathErr := filepath.Abs(a.files[0])
	if cacheErr != nil || pathErr != nil {
		report, err = compiler.Check(files, options)
		return report, true, err
	}
	// An agent has one record, however often it is edited.
	record := fmt.Sprintf("%x", sha256.Sum256([]byte(first+"\x00"+a.name)))
	return compiler.CheckIfChanged(files, options, filepath.Join(cache, "flumec-checks", record))
}

// addReport adds to total what it lacks. A mistake in a file that agents share counts once.
func addReport(total, report *compiler.Report) {
	earlier := total.Diagnostics
	total.Errors += report.Errors
	total.Warnings += report.Warnings
	for _, d := range report.Diagnostics {
		repeated := slices.ContainsFunc(earlier, func(old compiler.Diagnostic) bool { return old.String() == d.String() })
		switch {
		case !repeated:
			total.Diagnostics = append(total.Diagnostics, d)
		case d.Warning == "":
			total.Errors--
		default:
			total.Warnings--
		}
	}
}
