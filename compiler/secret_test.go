//go:build unix

package compiler_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/flumec/flumec/compiler"
)

func TestASecretStaysAsPrivateAsItsFile(t *testing.T) {
	const agent = "a.sources = r\na.channels = c\na.sinks = k\na.sources.r.type = seq\na.sources.r.channels = c\n" +
		"a.channels.c.type = memory\na.sinks.k.channel = c\n"
	const web, search = "a.sinks.k.type = http\na.sinks.k.endpoint = ", "a.sinks.k.type = elasticsearch\na.sinks.k.hostNames = h\na.sinks.k.apiKey = "
	defer syscall.Umask(syscall.Umask(0o022))
	for _, c := range []struct {
		sink         string
		mode, folder fs.FileMode
		want         fs.FileMode
	}{
		{search + "hunter2", 0o600, 0o755, 0o600},
		{search + "hunter2", 0o640, 0o755, 0o600},
		{search + "hunter2", 0o644, 0o700, 0o600},
		{search + "hunter2", 0o644, 0o755, 0o644},
		{search + "${env:KEY:-hunter2}", 0o600, 0o755, 0o600},
		{search + "${env:KEY}", 0o600, 0o755, 0o644},
		{web + "http://u:hunter2@h/", 0o600, 0o755, 0o600},
		{web + "http://${env:HOST}/?password=hunter2", 0o600, 0o755, 0o600},
		{web + "http://h/${hook.token}\nhook.token = hunter2", 0o600, 0o755, 0o600},
		{web + "http://${env:U}:${env:P}@h/", 0o600, 0o755, 0o644},
		{web + "http://h/\na.sources.r.type = exec\na.sources.r.command = mysql -phunter2", 0o600, 0o755, 0o600},
		{web + "http://h/", 0o600, 0o755, 0o644},
	} {
		root := t.TempDir()
		root, err := filepath.EvalSymlinks(root)
		if err != nil {
			t.Fatal(err)
		}
		file := compiler.File{Name: filepath.Join(root, "conf", "a.properties"), Data: []byte(agent + c.sink)}
		if err := os.Mkdir(filepath.Dir(file.Name), c.folder); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file.Name, file.Data, c.mode); err != nil {
			t.Fatal(err)
		}
		report, err := compiler.Check([]compiler.File{file}, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		program, err := report.Program()
		if err != nil {
			t.Fatal(report.Diagnostics)
		}
		if err := program.Write(filepath.Join(root, "out")); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(filepath.Join(root, "out", "main.go"))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode() != c.want {
			t.Errorf("%q with mode %o in a folder with %o gives %v", c.sink, c.mode, c.folder, info.Mode())
		}
	}
}
