//go:build integration

package flumelog_test

import (
	"archive/zip"
	"bufio"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

var update = flag.Bool("update", false, "record what Flume wrote as the fixture")

func TestWhatFlumeWrote(t *testing.T) {
	jars, err := exec.Command(repo+"/test/servers/jars", "flume").Output()
	check(t, err)
	java := func(verb, root string) *exec.Cmd {
		cmd := exec.Command("java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
			"-cp", strings.TrimSpace(string(jars))+"/*", fixtures+"/Channels.java", verb, root, stores)
		cmd.Stderr = t.Output()
		return cmd
	}
	root, copied := t.TempDir(), t.TempDir()

	writer := java("write", root)
	_, err = writer.StdinPipe() // Flume ends if this test does.
	check(t, err)
	out, err := writer.StdoutPipe()
	check(t, err)
	check(t, writer.Start())
	for lines := bufio.NewScanner(out); lines.Text() != "ready"; {
		if !lines.Scan() {
			t.Fatal("Flume ended early:", writer.Wait())
		}
		t.Log(lines.Text())
	}
	busy := options(filepath.Join(root, "busy")).DataDirs
	if _, err := os.Stat("/proc/self/fd"); err == nil {
		if pid, _ := flumelog.Holder(busy); pid != writer.Process.Pid {
			t.Errorf("the holder is %d, want %d", pid, writer.Process.Pid)
		}
	}
	if pid, found := flumelog.Holder(options(filepath.Join(root, "clean")).DataDirs); found {
		t.Errorf("%d holds a stopped channel", pid)
	}
	check(t, writer.Process.Kill())
	_ = writer.Wait()
	if pid, found := flumelog.Holder(busy); found {
		t.Errorf("%d holds the channel of a dead Flume", pid)
	}

	check(t, os.CopyFS(copied, os.DirFS(root)))
	if out, err := java("drain", copied).Output(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range append([]string{"busy"}, scenarios...) {
		check(t, os.Rename(filepath.Join(copied, name, "delivered"), filepath.Join(root, name, "delivered")))
	}
	compareWithFlume(t, root)

	t.Run("killed under load", func(t *testing.T) {
		dir := filepath.Join(root, "busy")
		got := drain(t, options(dir)).events
		equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(delivered(t, dir))))
		last := map[string]string{}
		for _, e := range got {
			if sender := e[:2]; e > last[sender] {
				last[sender] = e
			} else {
				t.Fatalf("%s follows %s", e, last[sender])
			}
		}
	})

	if *update && !t.Failed() {
		check(t, os.RemoveAll(filepath.Join(root, "busy")))
		file, err := os.Create(fixtures + "/flume-1.11.zip")
		check(t, err)
		archive := zip.NewWriter(file)
		check(t, archive.AddFS(os.DirFS(root)))
		check(t, archive.Close())
		check(t, file.Close())
	}
}
