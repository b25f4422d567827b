package agent

import (
	"io"
	"strings"
)

// RunCommand runs a command line such as "channel stats" on an agent that wire makes.
func RunCommand(options Options, wire func(*Agent), line string) (output string, err error) {
	info := Info{Name: "a1"}
	parsed, err := parseCommandLine(info, strings.Fields(line), "", io.Discard)
	if err != nil {
		return "", err
	}
	a := New(info, options)
	wire(a)
	var out strings.Builder
	err = parsed.command.run(a, &out)
	return out.String(), err
}
