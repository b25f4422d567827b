package agent

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/agent/logpipe"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// lastLinesTime is how long the exit waits for a log reader that takes nothing.
const lastLinesTime = time.Second

// Main is the whole of a generated main function. It reads the command line,
// lets wire add the components, and runs them until SIGTERM or SIGINT.
func Main(info Info, wire func(*Agent)) { MainWithArgs(info, os.Args[1:], wire) }

// MainWithArgs is Main for a program that has flags of its own.
func MainWithArgs(info Info, args []string, wire func(*Agent)) {
	line, err := parseCommandLine(info, args, os.Getenv("JAVA_OPTS"), os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return
	case err != nil:
		fmt.Fprintf(os.Stderr, "%v\nRun with --help for usage.\n", err)
		os.Exit(exitUsage)
	case line.version && line.live != nil:
		// This is the trial before a hand-over, which the old agent survives. See handover.Try.
		line.setUpLog(os.Stderr)
		a := New(info, line.options)
		wire(a)
		fmt.Print("\n", handover.FormatWants(a.wants()))
		os.Exit(statusAfter(a.Err()))
	case line.version:
		fmt.Printf("agent %s, configuration %s, built by flumec %s\n", info.Name, info.Hash, info.Version)
		return
	case line.live != nil:
		os.Exit(line.live.run(info, line.options))
	}

	if line.command != nil || line.check {
		line.setUpLog(os.Stderr)
		a := New(info, line.options)
		wire(a)
		if line.check {
			err = a.check(context.Background(), os.Stdout)
		} else {
			err = line.command.run(a, os.Stdout)
		}
		os.Exit(statusAfter(err))
	}

	pipe := logpipe.New(os.Stderr, func(dropped int) { slog.Warn("the log's reader had stalled, and missed some lines", "lines", dropped) })
	logpipe.Process.Store(pipe)
	line.setUpLog(pipe)
	catchSignals(pipe)
	boundGarbage()

	a := New(info, line.options)
	a.succession.inherit(a.options.Log)
	if line.readyFD > 0 && !a.succession.isUpgrade {
		a.ready = os.NewFile(uintptr(line.readyFD), "ready")
	}
	wire(a)
	if err := a.succession.checkWants(a.wants); err != nil {
		a.Fail(err)
	}
	a.ownsProcess = true
	status := statusAfter(a.run(line.stopTimeout))
	// A reader that has stalled must not hold up the exit.
	flushLog := func() { _ = pipe.Flush(context.Background(), lastLinesTime) }
	status = a.succession.end(status, flushLog)
	flushLog()
	os.Exit(status)
}

// statusAfter logs an error, and returns the exit status that goes with it.
func statusAfter(err error) int {
	if err == nil {
		return 0
	}
	for line := range strings.Lines(err.Error()) {
		slog.Error(strings.TrimSuffix(line, "\n"))
	}
	return exitFailed
}

type commandLine struct {
	options     Options
	stopTimeout time.Duration
	readyFD     uint
	logLevel    slog.Level
	logJSON     bool
	version     bool
	check       bool
	command     *channelCommand // or nil, to run
	live        *liveCommand    // or nil
}

func parseCommandLine(info Info, args []string, javaOpts string, help io.Writer) (*commandLine, error) {
	c := &commandLine{options: Options{Properties: component.Properties{}}}
	c.options.JavaFlags = c.takeProperties(strings.Fields(javaOpts))
	args = c.takeJavaFlags(c.takeProperties(args))

	flags := flag.NewFlagSet(info.Name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.version, "version", false, "print flumec's version and the configuration's hash")
	flags.BoolVar(&c.check, "check", false, "test this host's ports, folders, variables and destinations, and move no event")
	flags.BoolVar(&c.options.NoSources, "drain", false, "start no source, and exit once the channels are empty")
	flags.StringVar(&c.options.StateDir, "state-dir", "", "keep saved and set-aside events, and the sinks' state, under this `folder`")
	flags.Int64Var(&c.options.SetAsideLimit, "set-aside-limit", DefaultSetAsideLimit, "the most `bytes` that a component may set aside")
	flags.DurationVar(&c.stopTimeout, "stop-timeout", DefaultStopTimeout, "how long a stop may spend delivering what is in memory, before it saves the rest")
	flags.DurationVar(&c.options.MaxDelay, "max-delay", DefaultMaxDelay, "the longest that a trickle of events waits to go on together; less costs more CPU")
	flags.UintVar(&c.readyFD, "ready-fd", 0, "write a line to this file `descriptor` once started")
	flags.TextVar(&c.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.Func("log-format", "the log's `format`: text or json", func(format string) error {
		c.logJSON = format == "json"
		if !c.logJSON && format != "text" {
			return errors.New("must be text or json")
		}
		return nil
	})
	err := flags.Parse(args)
	if err == nil && flags.Arg(0) == "channel" {
		c.command, err = parseChannelCommand(flags)
	} else if err == nil && (flags.Arg(0) == "status" || flags.Arg(0) == "tap") {
		c.live, err = parseLiveCommand(flags)
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(help, "Runs the Flume agent %q, compiled by flumec, until SIGTERM or SIGINT.\n\n"+
			"  -Dname=value\n    \tset a Java system property; JAVA_OPTS is read too\n", info.Name)
		flags.SetOutput(help)
		flags.PrintDefaults()
		fmt.Fprint(help, liveHelp, channelHelp)
	case err != nil:
	case c.options.MaxDelay < 0:
		err = errors.New("--max-delay cannot be negative")
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return c, err
}

// takeProperties records each -Dname=value, and returns the other arguments.
func (c *commandLine) takeProperties(args []string) (rest []string) {
	for _, arg := range args {
		property, isProperty := strings.CutPrefix(arg, "-D")
		if !isProperty || property == "" {
			rest = append(rest, arg)
			continue
		}
		name, value, _ := strings.Cut(property, "=")
		c.options.Properties[name] = value
	}
	return rest
}

// takeJavaFlags records the JVM's -X flags, and returns the other arguments.
func (c *commandLine) takeJavaFlags(args []string) (rest []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-X") {
			c.options.JavaFlags = append(c.options.JavaFlags, arg)
		} else {
			rest = append(rest, arg)
		}
	}
	return rest
}

func (c *commandLine) setUpLog(out io.Writer) {
	if c.logJSON {
		slog.SetDefault(slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: c.logLevel})))
		return
	}
	log.SetOutput(out)
	log.SetFlags(log.LstdFlags | log.Lmicroseconds)
	slog.SetLogLoggerLevel(c.logLevel)
}
