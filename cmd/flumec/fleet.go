package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flumec/flumec/cmd/flumec/internal/progress"
	"github.com/flumec/flumec/compiler"
)

// listedAgent is an agent of a settings file, with its flags parsed.
type listedAgent struct {
	name  string
	files []string
	buildFlags
}

// registerAll adds --all, with which a command takes a folder in place of files.
func registerAll(cmd *cobra.Command, all *bool) {
	cmd.Flags().BoolVar(all, "all", false, "take every agent that "+compiler.SettingsName+" lists, in this folder or the one named")
	cmd.MarkFlagsMutuallyExclusive("all", "name")
	needsFiles := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !*all {
			return needsFiles(cmd, args)
		}
		if len(args) > 1 {
			return errors.New("--all takes at most one folder, and no files")
		}
		return nil
	}
}

// listedAgents reads the list in the folder that args may name. The flags of the
// command apply to each agent, after its own.
func listedAgents(cmd *cobra.Command, args []string) (agents []*listedAgent, err error) {
	dir := "."
	if len(args) > 0 {
		dir = args[0]
	}
	if isSettingsFile(dir) {
		dir = filepath.Dir(dir)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, usagef("--all takes the folder of a %s, and %s is a file", compiler.SettingsName, dir)
	}
	settings, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, compiler.SettingsName)
	if len(settings.Agents) == 0 {
		return nil, fmt.Errorf("no agent is listed in %s; give each a line there: agent NAME FILE... [FLAGS]", path)
	}

	var faults []error
	for _, line := range settings.Agents {
		agent, err := parseListed(line, dir, cmd.Flags())
		if err != nil {
			// The fault is in the file, so it must not pass for wrong usage.
			faults = append(faults, fmt.Errorf("%s:%d: agent %s: %s", path, line.Line, line.Name, err.Error()))
			continue
		}
		agent.in.inherited = settings
		agents = append(agents, agent)
	}
	return agents, errors.Join(faults...)
}

// parseListed parses a line with the flags of the build command, so that both take the same.
func parseListed(line compiler.ListedAgent, dir string, common *pflag.FlagSet) (*listedAgent, error) {
	agent := &listedAgent{name: line.Name}
	parser := new(cobra.Command)
	agent.register(parser)
	flags := parser.Flags()
	flags.SetOutput(io.Discard)
	if err := flags.Parse(line.Args); err != nil {
		return nil, err
	}
	if flags.NArg() == 0 {
		return nil, errors.New("name a properties file")
	}
	if agent.output != "" {
		return nil, errors.New("its binary takes its name, so -o belongs on the command line")
	}
	agent.files = pathsFrom(dir, flags.Args())
	agent.in.jars = pathsFrom(dir, agent.in.jars)
	agent.in.with = pluginsFrom(dir, agent.in.with)

	if err := copyFlags(flags, common); err != nil {
		return nil, err
	}
	return agent, agent.checkTarget()
}

// copyFlags sets each flag that was given in from, and that to has too.
func copyFlags(to, from *pflag.FlagSet) (err error) {
	from.Visit(func(flag *pflag.Flag) {
		if to.Lookup(flag.Name) == nil {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			err = errors.Join(err, to.Set(flag.Name, value))
		}
	})
	return err
}

// forEach goes on after an agent has failed, so that one run reports them all.
func forEach(cmd *cobra.Command, agents []*listedAgent, do func(*listedAgent) error) error {
	var failed []string
	for _, agent := range agents {
		err := do(agent)
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		if err == nil {
			continue
		}
		failed = append(failed, agent.name)
		if _, printed := errors.AsType[exitError](err); !printed {
			fmt.Fprintf(cmd.ErrOrStderr(), "flumec: agent %s: %v\n", agent.name, err)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d agents failed: %s", len(failed), len(agents), strings.Join(failed, ", "))
	}
	return nil
}

// buildAll builds the listed agents into a folder, except those that have not changed.
func buildAll(cmd *cobra.Command, args []string, folder string) error {
	agents, err := listedAgents(cmd, args)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return forEach(cmd, agents, func(agent *listedAgent) error {
		program, err := agent.in.program(cmd, agent.files)
		if err != nil {
			return err
		}
		output := filepath.Join(folder, agent.name)
		if strings.HasPrefix(agent.options.Target, "windows/") {
			output += ".exe"
		}
		done := progress.Show()
		built, err := program.BuildIfChanged(cmd.Context(), output, agent.options)
		done()
		if err != nil {
			return err
		}
		outcome := "Unchanged"
		if built {
			outcome = "Built"
		}
		fmt.Fprintln(cmd.OutOrStdout(), outcome, output)
		return nil
	})
}
