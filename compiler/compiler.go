// Package compiler checks Flume configurations and turns them into agents.
//
// Check reads the files and reports every fault. If there is no error, its
// report has a Program, which can be written out as a Go module or built.
package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/check"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/morphline"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/resolve"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// MaxFileSize is the most bytes in a configuration file.
const MaxFileSize = props.MaxSize

var flumeVersions = []string{"1.6", "1.7", "1.8", "1.9", "1.10", "1.11"}

// File is a properties file.
type File struct {
	Name string // as diagnostics show it
	Data []byte
}

// Options says how to read a configuration. The zero value is usable.
type Options struct {
	// Agent picks one of several agents. If it is empty, all are checked.
	Agent string
	// Encoding is Java's name for that of files with no byte order mark. The default is UTF-8.
	Encoding string
	// FlumeVersion is the release whose meaning applies where they differ. The default is 1.11.
	FlumeVersion string
	// NoWarn lists the names of warnings to leave out.
	NoWarn []string
	// Types stands a type in for each class name.
	Types map[string]string
	// Plugins are the users' own components that the files may name.
	Plugins []*Plugin
	// Jars has the Java classes that the files may name. It may be nil. Types wins over it.
	Jars *Jars
	// Configurable makes a program that reads its plain values from each host's own file.
	Configurable bool
	// BareEnvironment says that the agent will be told to read ${NAME} from the
	// environment, so that such a reference draws no warning.
	BareEnvironment bool
	// ReadFile and ReadDir read what is compiled along with the files: morphlines
	// and their dictionaries. If they are nil, none of those exists.
	ReadFile func(path string) ([]byte, error)
	ReadDir  func(path string) ([]fs.DirEntry, error)
}

// ErrOption marks the errors that say an option is wrong, rather than a file.
var ErrOption = errors.New("bad option")

type optionError struct{ error }

func (optionError) Is(target error) bool { return target == ErrOption }

func badOption(got string, valid []string, format string) error {
	text := fmt.Sprintf(format, got)
	if nearest, ok := diag.Nearest(got, valid); ok {
		return optionError{fmt.Errorf("%s; did you mean %q?", text, nearest)}
	}
	return optionError{fmt.Errorf("%s; try one of %s", text, strings.Join(valid, ", "))}
}

// Check reads files, of which later ones override earlier ones. Faults in them
// are in the report, and not an error. It touches no network, and files only
// through the options.
func Check(files []File, o Options) (*Report, error) {
	encoding, ok := charset.Lookup(cmp.Or(o.Encoding, "UTF-8"))
	if !ok {
		return nil, badOption(o.Encoding, charset.Names(), "unknown encoding %q")
	}
	// A patch release means what its minor release does.
	parts := strings.Split(cmp.Or(o.FlumeVersion, "1.11"), ".")
	version := strings.Join(parts[:min(len(parts), 2)], ".")
	if !slices.Contains(flumeVersions, version) {
		return nil, optionError{fmt.Errorf("unknown Flume version %q; try one of %s", o.FlumeVersion, strings.Join(flumeVersions, ", "))}
	}
	var silenced []diag.Warning
	for _, name := range o.NoWarn {
		if diag.Warnings[diag.Warning(name)] == "" {
			return nil, badOption(name, slices.Sorted(maps.Keys(Warnings())), "there is no warning called %q")
		}
		silenced = append(silenced, diag.Warning(name))
	}
	catalog, err := catalogWith(o.Plugins)
	if err != nil {
		return nil, err
	}

	var (
		log     diag.Log
		entries []*props.Entry
		agents  []*plan.Agent
		options resolve.Options
	)
	for i, f := range files {
		entries = append(entries, props.Parse(f.Name, i, f.Data, encoding.Charset(), &log)...)
	}
	// A file that could not be read at all has said why.
	if len(entries) > 0 || len(log.Sorted(nil)) == 0 {
		options = resolve.Options{
			Catalog: catalog, Agent: o.Agent, FlumeVersion: version, Types: o.Types, BareEnvironment: o.BareEnvironment,
			Files: morphline.Files{ReadFile: o.ReadFile, ReadDir: o.ReadDir},
		}
		if o.Jars != nil {
			options.Classes = o.Jars.classes
		}
		agents = resolve.Resolve(entries, options, &log)
	}
	for _, a := range agents {
		check.Agent(a, &log)
	}
	if o.Configurable {
		// The file's secrets stay out of the binary.
		silenced = append(silenced, diag.LiteralSecret)
		if newReport(log.Sorted(silenced), agents).Errors == 0 {
			agents = resolveConfigurable(entries, options, &log)
		}
	}
	report := newReport(log.Sorted(silenced), agents)
	report.encoding = encoding
	report.plugins, report.entries = o.Plugins, entries
	return report, nil
}

// resolveConfigurable resolves a sound file once more. Only its errors are news.
func resolveConfigurable(entries []*props.Entry, options resolve.Options, log *diag.Log) []*plan.Agent {
	var again diag.Log
	options.Configurable = true
	agents := resolve.Resolve(entries, options, &again)
	for _, d := range again.Sorted(nil) {
		if d.Warning == "" {
			log.Errorf(d.Span, "%s", d.Text).Fix("%s", d.Hint)
		}
	}
	return agents
}

func stockCatalog() (*spec.Catalog, error) {
	runtime, err := fs.Sub(flumec.Source, "runtime")
	if err != nil {
		return nil, err
	}
	return spec.NewCatalog(runtime)
}

// Warnings returns what each warning is about, by name.
func Warnings() map[string]string {
	all := map[string]string{}
	for name, about := range diag.Warnings {
		all[string(name)] = about
	}
	return all
}
