package gobuild

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const fullArchive = "flumec's -full archive for Linux, which has Go and the libraries of all its components"

// missingLibraries returns an error that says what to do, if a command has failed because
// it could not download a library. Otherwise it returns nil.
func (g goTool) missingLibraries(ctx context.Context, failure error) error {
	// A download that does not match its checksum must be seen as Go reports it.
	if strings.Contains(failure.Error(), "SECURITY ERROR") {
		return nil
	}
	// A network fails in many words. Forbidden to download, Go says it in just one way.
	g.env = append(slices.Clone(g.env), "GOPROXY=off", "GONOPROXY=none")
	_, err := g.run(ctx, "list", "-deps", ".")
	if err == nil || !strings.Contains(err.Error(), "disabled by GOPROXY=off") {
		return nil
	}

	lines := strings.Split(failure.Error(), "\n")
	cause := lines[len(lines)-1]
	// The place of the import, in generated code, would not help.
	if _, afterPlace, found := strings.Cut(cause, ": "); found {
		cause = afterPlace
	}
	steps := []string{
		"use " + fullArchive,
		"set GOPROXY to a Go module proxy that this machine can reach",
		"build on a machine with a network, with --target for this one, and copy the agent",
	}
	if ownBundle() != nil {
		steps = steps[1:]
	}
	return fmt.Errorf("this agent needs Go libraries that are not on this machine, and they could not be downloaded:\n  %s\n"+
		"Do one of these:\n  - %s", cause, strings.Join(steps, "\n  - "))
}
