// Package hostfile is the start of an agent that was built with --configurable. It reads the
// host's own file, makes sure that this has the shape that was compiled, and hands its plain
// values to the generated code. After that the agent is like any other.
package hostfile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/value/flumeenv"
	"github.com/flumec/flumec/runtime/value/shape"
)

// editCheck is how often Flume looks for an edit.
const editCheck = 30 * time.Second

const usage = `This agent reads its values from a file of the shape that it was built from.

  -f, --conf-file FILE    the file; later ones override earlier ones
  -n, --name AGENT        the agent in it, if it has several
  -c, --conf FOLDER       the folder of flume-env.sh, and of Hadoop's XML
  -C, --classpath FOLDERS more folders of such files
  --no-reload-conf        do not warn when the file is edited

`

// Main is the whole of a generated main function.
func Main(info agent.Info, built shape.Shape, wire func(*agent.Agent, *File)) {
	flags, rest, err := parseFlags(os.Args[1:])
	has := func(words ...string) bool {
		return slices.ContainsFunc(rest, func(arg string) bool { return slices.Contains(words, arg) })
	}
	wantsHelp := has("-h", "--h", "-help", "--help")
	needsNoFile := wantsHelp || has("-version", "--version", "status", "tap")
	if err == nil && len(flags.files) == 0 && !needsNoFile {
		err = errors.New("name this host's properties file with -f")
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v\nRun with --help for usage.\n", err)
		os.Exit(2)
	}
	if wantsHelp {
		fmt.Print(usage)
	}

	file := newFile(built)
	if len(flags.files) > 0 && !wantsHelp {
		err := flags.load(file, info.Name)
		if err != nil && handover.HasMailbox() {
			agent.MainWithArgs(info, rest, func(a *agent.Agent) { a.Fail(err) })
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		info.Name = file.agentName
	}
	agent.MainWithArgs(info, rest, func(a *agent.Agent) {
		file.bind(a)
		wire(a, file)
		if !flags.noReload {
			a.Service("configuration", &editWatch{file: file})
		}
	})
}

// ngFlags are those of flume-ng agent.
type ngFlags struct {
	files                 []string
	name, conf, classpath string
	noReload              bool
}

// notHere explains the flags that only flumec agent has.
var notHere = map[string]string{
	"z": "reads only files", "zkConnString": "reads only files", "p": "reads only files", "zkBasePath": "reads only files",
	"u": "reads only files", "conf-uri": "reads only files", "plugins-path": "carries its jars; rebuild it with --jar",
	"d": "has --check in its place", "dryrun": "has --check in its place",
}

// parseFlags takes those of flume-ng from anywhere in the arguments, and returns the agent's own.
func parseFlags(args []string) (flags ngFlags, rest []string, err error) {
	if len(args) > 0 && (args[0] == "agent" || args[0] == "node") {
		args = args[1:]
	}
	var file string
	valued := map[string]*string{
		"f": &file, "conf-file": &file, "n": &flags.name, "name": &flags.name,
		"c": &flags.conf, "conf": &flags.conf, "C": &flags.classpath, "classpath": &flags.classpath,
	}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-"):
			rest = append(rest, args[i])
		case notHere[name] != "":
			return flags, nil, fmt.Errorf("%s: this agent %s", args[i], notHere[name])
		case name == "no-reload-conf":
			flags.noReload = true
		case valued[name] == nil:
			rest = append(rest, args[i])
		case !hasValue && i == len(args)-1:
			return flags, nil, fmt.Errorf("%s needs a value", args[i])
		default:
			if !hasValue {
				i++
				value = args[i]
			}
			*valued[name] = value
			if valued[name] == &file {
				flags.files = append(flags.files, file)
			}
		}
	}
	return flags, rest, nil
}

// load enters the environment that flume-ng would, and reads the files.
func (flags ngFlags) load(file *File, builtName string) error {
	if flags.conf != "" {
		if err := flumeenv.Source(context.Background(), flags.conf, os.Stderr); err != nil {
			return err
		}
	}
	if _, err := flumeenv.JavaOptions(nil); err != nil {
		return err
	}
	if err := flumeenv.Export(flumeenv.Classpath(flags.conf, flags.classpath)); err != nil {
		return err
	}
	for _, path := range flags.files {
		if err := file.read(path); err != nil {
			return err
		}
	}
	return file.chooseAgent(flags.name, builtName)
}

// editWatch tells an operator who expects Flume's reload that there is none.
type editWatch struct {
	file *File
	stop context.CancelFunc
}

func (w *editWatch) Open(env *component.Env) error {
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	go func() {
		for component.Sleep(ctx, editCheck) {
			if path, edited := w.file.firstEdited(); edited {
				env.Log.Warn("the file has been edited; send the agent SIGUSR1, or restart it, to apply that", slog.String("file", path))
				return
			}
		}
	}()
	return nil
}

func (w *editWatch) Close() error {
	if w.stop != nil {
		w.stop()
	}
	return nil
}
