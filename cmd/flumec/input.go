package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/runtime/value/setting"
)

// input is the flags of every command that reads a configuration.
type input struct {
	options    compiler.Options
	maps       []string
	properties []string
	with       []string
	jars       []string
	// inherited is the settings of the file that lists this agent, if one does.
	inherited compiler.Settings
	// optionalJars are carried only if a class uses them.
	optionalJars []string
	// unmapped has the classes of the jars run in Java, even those with a --map.
	unmapped bool
	strict   bool
	metrics  bool
	// passesProperties says that the agent is started with each -D, and speaks of them itself.
	passesProperties bool
}

func (in *input) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&in.options.Agent, "name", "n", "", "the `agent` to use, if the files have several")
	flags.StringVar(&in.options.Encoding, "encoding", "UTF-8", "the `charset` of files that have no byte order mark")
	flags.StringVar(&in.options.FlumeVersion, "flume", "1.11", "the `version` of Flume whose meaning applies where they differ")
	flags.StringSliceVar(&in.options.NoWarn, "no-warn", nil, "leave out the warning with this `name`")
	flags.StringArrayVar(&in.jars, "jar", nil, "run the Java classes of a jar, or of the jars under a folder, at this `path`")
	flags.StringArrayVar(&in.maps, "map", nil, "stand a type in for a Java class, as `CLASS=TYPE`")
	flags.StringArrayVar(&in.with, "with", nil, "link the plug-ins in a `folder`, or in MODULE@VERSION")
	flags.StringArrayVarP(&in.properties, "define", "D", nil, "a `name=value` that the agent will be given; only flume.monitoring.* is built in")
	flags.BoolVar(&in.strict, "strict", false, "fail on warnings too")
	in.complete(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || cmd.Name() == "run" && cmd.ArgsLenAtDash() == 0 {
			return errors.New("name a properties file")
		}
		return nil
	}
}

// registerMetrics adds the flag of the commands that make an agent.
func (in *input) registerMetrics(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.metrics, "metrics", false, "link monitoring, for -Dflume.monitoring.type=http or ganglia")
}

// registerConfigurable adds the flag of the commands that write an agent for other hosts.
func (in *input) registerConfigurable(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.options.Configurable, "configurable", false, "have the agent read ports, paths and other plain values from each host's file, given with -f")
}

// hushWarnings leaves warnings to the check command, unless they must fail this one.
func (in *input) hushWarnings() {
	if !in.strict {
		in.options.NoWarn = slices.Collect(maps.Keys(compiler.Warnings()))
	}
}

// settings returns what the settings file in dir says, with the flags added.
func (in *input) settings(ctx context.Context, dir string) (compiler.Options, error) {
	o := in.options
	o.ReadFile, o.ReadDir = origin.ReadFile, os.ReadDir
	kept, err := readSettings(dir)
	if err != nil {
		return o, err
	}
	kept = inherit(kept, in.inherited)
	o.Types, o.NoWarn = kept.Types, append(kept.NoWarn, o.NoWarn...)
	for _, source := range append(kept.Plugins, in.with...) {
		plugin, err := compiler.LoadPlugin(ctx, source)
		if err != nil {
			return o, err
		}
		o.Plugins = append(o.Plugins, plugin)
	}
	if jars := slices.Concat(kept.Jars, in.jars); len(jars) > 0 {
		o.Jars, err = compiler.FindJars(jars, in.optionalJars)
		if err != nil {
			return o, err
		}
	}
	for _, m := range in.maps {
		class, standIn, _ := strings.Cut(m, "=")
		if class, standIn = strings.TrimSpace(class), strings.TrimSpace(standIn); class == "" || standIn == "" {
			return o, usagef("--map takes CLASS=TYPE, not %q", m)
		}
		o.Types[class] = standIn
	}
	if in.unmapped {
		maps.DeleteFunc(o.Types, func(class, _ string) bool { return o.Jars.Has(class) })
	}
	o.BareEnvironment = slices.Contains(in.properties, "propertiesImplementation=org.apache.flume.node.EnvVarResolverProperties")
	return o, nil
}

// check reads and checks the files.
func (in *input) check(ctx context.Context, paths []string) (*compiler.Report, error) {
	files, err := origin.Files(paths, 0).Read(ctx)
	if err != nil {
		return nil, err
	}
	return in.checkFiles(ctx, files, filepath.Dir(paths[0]))
}

// checkFiles checks files that have been read, with the settings file in dir.
func (in *input) checkFiles(ctx context.Context, files []compiler.File, dir string) (*compiler.Report, error) {
	files, err := withoutSettingsFile(files)
	if err != nil {
		return nil, err
	}
	options, err := in.settings(ctx, dir)
	if err != nil {
		return nil, err
	}
	return compiler.Check(files, options)
}

// defines returns the -D flags, for an agent.
func (in *input) defines() (args []string) {
	for _, property := range in.properties {
		args = append(args, "-D"+property)
	}
	return args
}

// print writes the diagnostics, and fails if they should end the command.
func (in *input) print(w io.Writer, report *compiler.Report) error {
	for _, d := range report.Diagnostics {
		fmt.Fprint(w, d)
	}
	if more := report.Errors + report.Warnings - len(report.Diagnostics); more > 0 {
		fmt.Fprintf(w, "flumec: %d more errors and warnings are not shown\n", more)
	}
	return in.verdict(report)
}

// verdict fails if the diagnostics should end the command.
func (in *input) verdict(report *compiler.Report) error {
	if report.Errors > 0 || in.strict && report.Warnings > 0 {
		return exitError(exitFailed)
	}
	return nil
}

// program checks the files, prints what is wrong, and returns their one agent.
func (in *input) program(cmd *cobra.Command, paths []string) (*compiler.Program, error) {
	report, err := in.check(cmd.Context(), paths)
	if err != nil {
		return nil, err
	}
	return in.programOf(cmd.ErrOrStderr(), report)
}

// programOf prints what is wrong in a report, and returns its one agent.
func (in *input) programOf(log io.Writer, report *compiler.Report) (*compiler.Program, error) {
	if len(report.Agents()) <= 1 {
		if err := in.print(log, report); err != nil {
			return nil, err
		}
	}
	program, err := report.Program()
	if err == nil && !in.passesProperties {
		in.reportKeyProperties(log, program.Name())
	}
	monitoring := slices.DeleteFunc(slices.Clone(in.properties), func(p string) bool { return !strings.HasPrefix(p, "flume.monitoring.") })
	if err == nil && (in.metrics || len(monitoring) > 0) {
		program.LinkMetrics(monitoring...)
	}
	return program, err
}

// reportKeyProperties tells of each -D that looks as if it set a key of the file.
func (in *input) reportKeyProperties(log io.Writer, agent string) {
	for _, property := range in.properties {
		key, _, _ := strings.Cut(property, "=")
		if setting.NamesAKey(agent, key) {
			fmt.Fprintf(log, "flumec: warning: -D%s does not change that key; set it in a second file, which overrides the first\n", key)
		}
	}
}
