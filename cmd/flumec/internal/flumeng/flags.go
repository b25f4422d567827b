// Package flumeng reads what the flume-ng script would: its command line,
// flume.opts and its jars.
package flumeng

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"github.com/spf13/pflag"
)

// Flume's short flags of more than one letter.
var longNames = map[string]string{"user": "conf-user", "pwd": "conf-password", "prov": "conf-provider"}

var jvmPrefixes = []string{"-X", "-javaagent", "-agentlib", "-agentpath"}

// Parse sets flags from the arguments of flume-ng agent, in which a long flag may
// have one dash, and the JVM's flags may stand anywhere. It returns the JVM's.
func Parse(flags *pflag.FlagSet, args []string) (jvmFlags []string, err error) {
	var plain []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			plain = append(plain, args[i:]...)
			break
		}
		if slices.ContainsFunc(jvmPrefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }) {
			jvmFlags = append(jvmFlags, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if long, ok := longNames[name]; ok {
			name = long
		}
		flag := flags.Lookup(name)
		if len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		switch {
		case flag == nil || !strings.HasPrefix(arg, "-"):
			// Else -nodes would be read as -n odes.
			if len(name) > 1 && arg[0] == '-' && arg[1] != '-' && arg[1] != 'D' {
				return nil, fmt.Errorf("unknown flag: -%s", name)
			}
			plain = append(plain, arg)
		case hasValue:
			plain = append(plain, "--"+flag.Name+"="+value)
		case flag.NoOptDefVal == "" && i+1 < len(args):
			i++
			plain = append(plain, "--"+flag.Name+"="+args[i])
		default:
			plain = append(plain, "--"+flag.Name)
		}
	}
	return jvmFlags, flags.Parse(plain)
}

// Fill sets the flags that are still unset from the first of paths that exists: a
// flume.opts file, whose keys are long flags.
func Fill(flags *pflag.FlagSet, paths ...string) error {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
		options, err := loader.LoadBytes([]byte(strings.TrimPrefix(string(text), "\uFEFF")))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for name, value := range options.Map() {
			if flags.Changed(name) {
				continue
			}
			if err := flags.Set(name, strings.TrimSpace(value)); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		break
	}
	return nil
}
