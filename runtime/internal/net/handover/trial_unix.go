//go:build unix

package handover

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// trialTime is how long a new binary has to answer.
const trialTime = 30 * time.Second

// Try returns the ports that a binary would claim. It fails unless the binary runs on this
// host, takes the arguments, of which the first is its name, and finds its late values sound.
// The word "status" after --version asks for that, and a release too old to take sockets refuses it.
func Try(path string, args []string) ([]Want, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close() //nolint:errcheck // It keeps nothing.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // It is only read.
	args = slices.Concat(args, []string{"--version", "status"})
	process, err := os.StartProcess(path, args, &os.ProcAttr{Files: []*os.File{null, writer, os.Stderr}})
	_ = writer.Close() // The child has its own.
	if err != nil {
		return nil, err
	}

	timer := time.AfterFunc(trialTime, func() { _ = process.Kill() }) // It may just have exited.
	defer timer.Stop()
	_ = reader.SetReadDeadline(time.Now().Add(trialTime))
	answer, _ := io.ReadAll(reader) // A port that it does not name is read out, which is safe.
	state, err := process.Wait()
	if err != nil {
		return nil, err
	}
	if !state.Success() {
		return nil, fmt.Errorf("it does not run with this agent's flags and values, or is too old to take over: %v", state)
	}
	return ParseWants(string(answer)), nil
}
