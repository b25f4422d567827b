package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/cmd/flumec/internal/progress"
	"github.com/flumec/flumec/cmd/flumec/internal/supervise"
	"github.com/flumec/flumec/compiler"
)

const watchInterval = 500 * time.Millisecond

func runCommand() *cobra.Command {
	var (
		in    input
		watch bool
	)
	cmd := &cobra.Command{
		Use:   "run FILE... [-- AGENT FLAGS]",
		Short: "Build the agent and run it",
		Long: "Run builds the agent and runs it. It passes on -D flags, signals and the exit status.\n" +
			"With --watch it builds each edit, lets the old agent deliver what it holds, and starts the new one.",
		Example: "  flumec run --watch agent.properties\n  flumec run agent.properties -Dport=4141 -- --log-level warn",
		RunE: work(func(cmd *cobra.Command, args []string) error {
			agentArgs := in.defines()
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, agentArgs = args[:dash], append(agentArgs, args[dash:]...)
			}
			l := launch{in: &in, cmd: cmd, set: origin.Files(args, watchInterval), dir: filepath.Dir(args[0]), args: agentArgs, reload: watch}
			files, err := l.set.Read(cmd.Context())
			if err != nil {
				return err
			}
			return l.run(files)
		}),
	}
	in.register(cmd)
	in.registerMetrics(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "reload when the files change")
	return cmd
}

// launch is how to make and run an agent.
type launch struct {
	in     *input
	cmd    *cobra.Command
	set    origin.Set
	dir    string // of the settings file
	args   []string
	reload bool
	backup *origin.Backup // or nil
	// needJava lists the flags that matter only to an agent with Java classes.
	needJava []string
}

func (l *launch) logf(format string, args ...any) {
	fmt.Fprintf(l.cmd.ErrOrStderr(), "flumec: "+format+"\n", args...)
}

// compile checks files, prints what is wrong, and keeps a copy of sound ones.
func (l *launch) compile(ctx context.Context, files []compiler.File) (*compiler.Program, error) {
	l.in.passesProperties = true
	report, err := l.in.checkFiles(ctx, files, l.dir)
	if err != nil {
		return nil, err
	}
	program, err := l.in.programOf(l.cmd.ErrOrStderr(), report)
	if err == nil && !program.HostsJava() {
		for _, flag := range l.needJava {
			l.logf("%s has no effect, since there is no JVM", flag)
		}
	}
	if err == nil && l.backup != nil {
		if err := l.backup.Save(files); err != nil {
			l.logf("cannot keep a copy of the configuration: %v", err)
		}
	}
	return program, err
}

// run runs the agent of files, and then that of each good edit.
func (l *launch) run(files []compiler.File) error {
	ctx, cancel := context.WithCancel(l.cmd.Context())
	defer cancel()
	program, err := l.compile(ctx, files)
	if err != nil {
		return err
	}
	if l.reload && !supervise.CanHandOver {
		l.logf("this system cannot reload; restart to apply an edit")
	}
	if !l.reload || !supervise.CanHandOver {
		return execute(l.cmd, program, l.args, nil)
	}

	// A second agent in the file must not make the choice unclear.
	l.in.options.Agent = program.Name()
	updates := make(chan supervise.Version)
	failed := func(err error) {
		if _, printed := errors.AsType[exitError](err); !printed {
			l.logf("%v", err)
		}
		l.logf("not reloading; the old agent runs on")
	}
	changed := func(files []compiler.File) {
		l.logf("the configuration has changed; building")
		next, err := l.compile(ctx, files)
		if err == nil {
			_, err = next.Cached(ctx)
		}
		if err == nil {
			select {
			case updates <- next.Cached:
			case <-ctx.Done():
			}
		} else if ctx.Err() == nil {
			failed(err)
		}
	}
	var watcher sync.WaitGroup
	watcher.Go(func() { l.set.Watch(ctx, files, changed, failed) })
	err = execute(l.cmd, program, l.args, updates)
	cancel()
	watcher.Wait() // A build removes its temporary folder.
	return err
}

// build returns the path of a program's binary, and shows progress if that is slow.
func build(ctx context.Context, program *compiler.Program) (string, error) {
	defer progress.Show()()
	return program.Cached(ctx)
}

// execute builds and runs a program, and passes on signals and its exit status.
func execute(cmd *cobra.Command, program *compiler.Program, args []string, updates <-chan supervise.Version) error {
	first := func(ctx context.Context) (string, error) { return build(ctx, program) }
	status, err := supervise.Run(cmd.Context(), first, supervise.Options{Args: args, Updates: updates, Log: cmd.ErrOrStderr()})
	if err == nil && status != 0 {
		return exitError(status)
	}
	return err
}
