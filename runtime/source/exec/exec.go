package exec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/unread"
	"github.com/flumec/flumec/runtime/source"
)

type command struct {
	config Config
	env    *component.Env
	out    source.Output
}

// New returns an exec source.
func New(c Config) source.Source { return &command{config: c} }

func (c *command) Open(env *component.Env, out source.Output) error {
	c.env, c.out = env, out
	env.Counter(unread.Counter)
	return nil
}

func (c *command) Close() error { return nil }

// Run fails, and so is retried, only if the command could not be started.
func (c *command) Run(ctx context.Context) error {
	for {
		if err := c.runOnce(ctx); err != nil || !c.config.Restart {
			return err
		}
		if !component.Sleep(ctx, c.config.RestartThrottle) {
			return nil
		}
	}
}

func (c *command) runOnce(ctx context.Context) error {
	args := strings.Fields(c.config.Command)
	if len(c.config.Shell) > 0 {
		args = append(slices.Clone(c.config.Shell), c.config.Command)
	}
	cmd := exec.Command(args[0], args[1:]...)
	ownGroup(cmd)
	// As in Flume, standard input is a pipe that stays open and silent.
	_, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr, cmd.Start()); err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	c.env.Working()
	lastWords := make(chan string, 1)
	go func() { lastWords <- c.drain(stderr) }()

	lines := newLineReader(c.env, c.out, c.config)
	running := &process{command: cmd.Process, stdout: stdout, lines: lines, exited: make(chan struct{})}
	defer context.AfterFunc(ctx, running.stop)()
	cutOff := lines.read(context.WithoutCancel(ctx), stdout)
	unread.Report(c.env, int64(cutOff)+running.leftInPipe.Load())
	var said string
	select {
	case said = <-lastWords:
	case <-time.After(100 * time.Millisecond): // Something still holds the pipe.
	}
	err := cmd.Wait()
	close(running.exited)

	switch {
	case ctx.Err() != nil:
	case err != nil:
		c.env.Counter("EventReadFail").Add(1)
		c.env.Warn("the command failed", component.Err(err), slog.String("stderr", said), slog.Bool("restart", c.config.Restart))
		if !c.config.Restart {
			c.env.Failed(fmt.Errorf("the command ended with %w, and restart is not set", err))
		}
	case !c.config.Restart:
		c.env.Log.Info("the command has finished")
	}
	return nil
}

// drain reads the command's standard error, and returns the last line.
func (c *command) drain(stderr io.Reader) (last string) {
	lines := bufio.NewReader(stderr)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return last
		}
		if last = string(line); c.config.LogStdErr {
			c.env.Log.Info("standard error", "line", last)
		}
	}
}
