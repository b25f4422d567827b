// Package exec is the source that reads the output of a command.
package exec

import (
	"time"

	"github.com/flumec/flumec/runtime/charset"
)

// Config describes a source that runs a command and makes an event of each line
// that it prints. A full channel pauses the command. What it prints while the
// agent is down is lost, so follow files with TAILDIR.
//
//flumec:component source exec org.apache.flume.source.ExecSource
//flumec:loses -- what the command would print while the agent is down is never read
//flumec:ignore batchTimeout -- Lines are put as soon as they are read.
type Config struct {
	// The command. Without a shell it is split at blanks, and quotes mean nothing.
	Command string `key:"command" flags:"command required shell identity"`
	// A shell and its flags, such as /bin/sh -c, that gets the command as one argument.
	Shell []string `key:"shell"`
	// Whether to run the command again when it exits.
	Restart bool `key:"restart" default:"false"`
	// How long to wait before that.
	RestartThrottle time.Duration `key:"restartThrottle" default:"10000" unit:"ms" min:"0"`
	// Whether to log what the command prints on standard error.
	LogStdErr bool `key:"logStdErr" default:"false"`
	// The most lines in one put.
	BatchSize int `key:"batchSize" default:"20" min:"1" flags:"batch"`
	// The charset of the output, which the bodies keep.
	Charset charset.Charset `key:"charset" default:"UTF-8"`
}
