package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/scaffold"
	"github.com/flumec/flumec/compiler"
)

func initCommand() *cobra.Command {
	cmd := initFilesCommand("init", scaffold.Kinds...)
	cmd.Short = "Write starter files, or the module of a plug-in"
	cmd.Long = "Init writes a starter properties file, a systemd unit, a Dockerfile, a Kubernetes manifest and\n" +
		"a CI workflow into the current folder. A file that is there already is kept."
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
			project.HasJars = namesJars(filepath.Dir(project.File))
			wrote := false
			for _, kind := range kinds {
				switch path, err := project.Write(kind); {
				case errors.Is(err, fs.ErrExist):
					fmt.Fprintf(cmd.OutOrStdout(), "Kept %s, which is there already\n", path)
				case err != nil:
					return err
				default:
					wrote = true
					fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, %s\n", path, kind.About)
				}
			}
			if !wrote {
				return errors.New("nothing was written; flumec init overwrites nothing")
			}
			return nil
		}),
	}
	cmd.Flags().StringVarP(&project.File, "conf-file", "f", "agent.properties", "the properties `file` to build")
	cmd.Flags().StringVarP(&project.Agent, "name", "n", "", "the `agent` to build, if the file has several")
	return cmd
}

// namesJars reports whether the settings in a folder have a jar.
func namesJars(dir string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, compiler.SettingsName)) // Most projects have none.
	settings, _ := compiler.ParseSettings(compiler.File{Data: data})  // The build reports its mistakes.
	return len(settings.Jars) > 0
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
