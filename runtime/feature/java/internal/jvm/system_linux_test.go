package jvm

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

func TestProgramsEndWithAKilledJVM(t *testing.T) {
	home := t.TempDir()
	t.Setenv("JAVA_HOME", home)
	t.Setenv("TMPDIR", home)
	// This Java starts a program that holds a pipe open for as long as it lives.
	const java = "#!/bin/sh\n{ echo started; exec sleep 120; } >\"$JAVA_HOME/pipe\" &\nwait\n"
	err := errors.Join(
		os.Mkdir(filepath.Join(home, "bin"), 0o700),
		os.WriteFile(filepath.Join(home, "bin", "java"), []byte(java), 0o700),
		syscall.Mkfifo(filepath.Join(home, "pipe"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	p, err := start(Config{Jars: fstest.MapFS{}}, component.NewEnv(component.Source, "java", slog.New(slog.DiscardHandler), nil))
	if err != nil {
		t.Fatal(err)
	}
	pipe, err := os.Open(filepath.Join(home, "pipe"))
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close() //nolint:errcheck // It is only read.
	if _, err := bufio.NewReader(pipe).ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	_ = p.kill(errors.New("it hangs")) // That returns the same reason.
	err = pipe.SetDeadline(time.Now().Add(time.Minute))
	if err == nil {
		_, err = io.ReadAll(pipe)
	}
	if err != nil {
		t.Errorf("the program lives on: %v", err)
	}
}
