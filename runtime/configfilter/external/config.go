// Package external is the config filter that asks a command.
package external

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/value/late"
)

const (
	timeout = time.Minute
	maxLine = 1 << 20
)

// Config describes a filter that runs a command when the agent starts, with the
// key as its last argument. The first line that it prints is the value. It has a
// minute to exit with status 0.
//
//flumec:component configfilter external org.apache.flume.configfilter.ExternalProcessConfigFilter
type Config struct {
	// The command, split at blanks. There is no shell.
	Command []string `key:"command" flags:"command required"`
	// The charset of its output.
	Charset charset.Charset `key:"charset" default:"UTF-8"`
}

type filter struct {
	config Config
	known  map[string]string
}

// New returns an external filter.
func New(c Config) late.Filter { return filter{c, map[string]string{}} }

// Lookup asks once for each key, so that all its uses agree.
func (f filter) Lookup(key string) (string, error) {
	if value, ok := f.known[key]; ok {
		return value, nil
	}
	value, err := f.ask(key)
	if err == nil {
		f.known[key] = value
	}
	return value, err
}

// head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxLine+1-len(*h))]...)
	return len(p), nil
}

// ask keeps the command's output out of its errors, since that may be a secret.
func (f filter) ask(key string) (string, error) {
	if len(f.config.Command) == 0 {
		return "", errors.New("the config filter has no command")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	name := f.config.Command[0]
	cmd := exec.CommandContext(ctx, name, append(slices.Clone(f.config.Command[1:]), key)...)
	var output head
	cmd.Stdout, cmd.WaitDelay = &output, time.Second
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("it did not exit within %v", timeout)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("config filter command %s, asked for %s: %w", name, key, err)
	}
	if len(output) == 0 {
		return "", fmt.Errorf("config filter command %s printed nothing for %s", name, key)
	}
	text, _ := f.config.Charset.AppendDecode(nil, output, charset.Replace) // Only Fail fails.
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	} else if len(output) > maxLine {
		return "", fmt.Errorf("config filter command %s printed a line of more than %d MB for %s", name, maxLine>>20, key)
	}
	return string(text), nil
}
