package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/cmd/flumec/internal/scaffold"
	"github.com/flumec/flumec/compiler"
)

func initCommand() *cobra.Command {
	cmd := initFilesCommand("init", scaffold.Kinds...)
	cmd.Short = "Write starter files, or the module of a plug-in"
	cmd.Long = "Init writes a starter properties file, a systemd unit, a Dockerfile, a Kubernetes manifest,\n" +
		"a CI workflow and an Ansible role into the current folder. A file that is there already is kept."
	cmd.Example = "  flumec init\n  flumec init systemd -f conf/flume.conf -n edge\n  flumec init interceptor example.com/shop/mask"
	for _, kind := range scaffold.Kinds {
		one := initFilesCommand(kind.Name, kind)
		one.Short, one.Example = "Write only "+kind.About, "  flumec init "+kind.Name+" -f conf/flume.conf"
		cmd.AddCommand(one)
	}
	cmd.AddCommand(initPluginCommand("interceptor"), initPluginCommand("source"), initPluginCommand("sink"))
	return cmd
}

func initFilesCommand(name string, kinds ...scaffold.Kind) *cobra.Command {
	var project scaffold.Project
	cmd := &cobra.Command{
		Use:  name,
		Args: cobra.NoArgs,
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			if err := project.Check(); err != nil {
				return usageError{err}
			}
			if err := study(cmd, &project, kinds[0].Name == scaffold.Starter); err != nil {
				return err
			}
			project.HasJars = namesJars(filepath.Dir(project.Files[0]))
			wrote, needsCompiler := false, false
			for _, kind := range kinds {
				switch path, err := project.Write(kind); {
				case errors.Is(err, fs.ErrExist):
					fmt.Fprintf(cmd.OutOrStdout(), "Kept %s, which is there already\n", path)
				case err != nil:
					return err
				default:
					wrote = true
					fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, %s\n", path, kind.About)
					needsCompiler = needsCompiler || kind.RunsFlumec()
				}
			}
			if needsCompiler {
				return copyCompiler(cmd, project)
			}
			if !wrote {
				return errors.New("nothing was written; flumec init overwrites nothing")
			}
			return nil
		}),
	}
	cmd.Flags().StringArrayVarP(&project.Files, "conf-file", "f", []string{"agent.properties"}, "a properties `file` to build; later ones override earlier ones")
	cmd.Flags().StringVarP(&project.Agent, "name", "n", "", "the `agent` to build, if the file has several")
	return cmd
}

// namesJars reports whether the settings in a folder have a jar.
func namesJars(dir string) bool {
	settings, _ := readSettings(dir) // The build reports its mistakes.
	return len(settings.Jars) > 0
}

func copyCompiler(cmd *cobra.Command, project scaffold.Project) error {
	err := project.CopyCompiler()
	switch {
	case err == nil:
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, the copy of flumec that builds will run; commit it too\n", project.Compiler())
	case errors.Is(err, scaffold.ErrOtherSystem):
		fmt.Fprintf(cmd.ErrOrStderr(), "flumec: builds will run on Linux; copy the flumec of %s.tar.gz to %s\n", project.Release(), project.Compiler())
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	return nil
}

// study gives a project the name and the ports of the agent in its files. Their
// mistakes are left to the check command.
func study(cmd *cobra.Command, project *scaffold.Project, withStarter bool) error {
	var files []compiler.File
	for i, path := range project.Files {
		data, err := origin.ReadFile(path)
		missing := errors.Is(err, fs.ErrNotExist)
		if missing && i == 0 && withStarter {
			data, err = project.StarterText()
		} else if missing {
			fmt.Fprintf(cmd.ErrOrStderr(), "flumec: %s is not there, so its ports are left out\n", path)
			continue
		}
		if err != nil {
			return err
		}
		files = append(files, compiler.File{Name: path, Data: data})
	}

	agent := project.Agent
	if len(files) > 0 {
		in := input{options: compiler.Options{Agent: project.Agent}}
		report, err := in.checkFiles(cmd.Context(), files, filepath.Dir(project.Files[0]))
		if err != nil {
			return err
		}
		agents := report.Agents()
		switch {
		case len(agents) > 1:
			return usagef("there are several agents (%s); choose one with -n", strings.Join(agents, ", "))
		case len(agents) == 1:
			agent = agents[0]
		case agent != "" && len(files) == len(project.Files):
			return usagef("there is no agent %q in %s", agent, strings.Join(project.Files, " and "))
		}
		var unknown []string
		project.Ports, unknown = report.Ports()
		for _, key := range unknown {
			fmt.Fprintf(cmd.ErrOrStderr(), "flumec: only the start can tell %s, so that port is left out\n", key)
		}
	}

	project.Name = scaffold.DefaultName
	if cmd.Flags().Changed("conf-file") || project.Agent != "" {
		project.Name = scaffold.NameAfter(agent)
	}
	return nil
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
