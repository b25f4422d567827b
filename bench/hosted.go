//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

const fastjsonInterceptor = `
a1.sources.r1.interceptors = time
a1.sources.r1.interceptors.time.type = Fastjson
`

// hostedJSON does the work of jsonEvents with one class, which the agent runs in its JVM.
var hostedJSON = workload{
	name:   "java",
	config: bigTail + fastjsonInterceptor + bigMemory + bigToFile + "a1.sinks.k1.sink.serializer = header_and_text\n",
	hosted: "Fastjson.java",
	jars:   "fastjson",
	write:  writeJSON,
	expect: jsonEvents.expect,
}

// compileHosted makes the jar of a workload's classes, and returns it with all that they need.
func compileHosted(ctx context.Context, w workload, jar string) (*compiler.Jars, error) {
	var libs []string
	for _, pom := range []string{w.jars, "flume"} {
		dir, err := exec.CommandContext(ctx, harness.Script("jars"), pom).Output()
		if err != nil {
			return nil, fmt.Errorf("fetching the jars of %s: %w", pom, err)
		}
		libs = append(libs, strings.TrimSpace(string(dir))+"/*")
	}
	classes := jar + ".classes"
	for _, command := range [][]string{
		{"javac", "-proc:none", "-d", classes, "-cp", strings.Join(libs, ":"), filepath.Join(harness.Root(), "bench", "java", w.hosted)},
		{"jar", "cf", jar, "-C", classes, "."},
	} {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return nil, fmt.Errorf("%s: %w", command[0], err)
		}
	}
	return compiler.FindJars(append(libs, jar), nil)
}
