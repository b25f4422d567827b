package journal

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

// unpack copies the folders that a real Flume wrote, and returns the bodies, in
// hex, that Flume itself delivers from them.
func unpack(t *testing.T, scenario, dir string) (bodies []string) {
	archive, err := zip.OpenReader(fixture("flume-file-channel/flume-1.11.zip"))
	must(t, err)
	files, err := fs.Sub(archive, scenario)
	must(t, err)
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, path), 0o700)
		}
		data, err := fs.ReadFile(files, path)
		must(t, err)
		return os.WriteFile(filepath.Join(dir, path), data, 0o600)
	}))
	must(t, archive.Close())
	text, err := os.ReadFile(dir + "/delivered")
	must(t, err)
	for line := range strings.Lines(string(text)) {
		body, _, _ := strings.Cut(line, " ")
		bodies = append(bodies, body)
	}
	return bodies
}

func onFlume(dir string) Options {
	o := options(disk.OS{}, dir)
	o.DataDirs, o.FlumeBackup = []string{dir + "/data", dir + "/data2"}, dir+"/backup"
	o.Keys, o.ActiveKey = keys("secrets.jceks"), "key-0"
	return o
}

func (r *rig) hexBodies(n int) (bodies []string) {
	for len(bodies) < n {
		lease, ok := r.Take(n - len(bodies))
		if !ok {
			r.t.Fatalf("only %d of %d events:\n%s", len(bodies), n, &r.log)
		}
		for _, e := range lease.Events {
			bodies = append(bodies, fmt.Sprintf("%x", e.Body))
		}
		r.Commit([]channel.Lease{lease})
	}
	return bodies
}

func TestFlumesBacklogComesFirstAndOnce(t *testing.T) {
	for _, scenario := range []string{"clean", "partly", "two-dirs", "encrypted", "rekeyed", "killed"} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			want, o := unpack(t, scenario, dir), onFlume(dir)
			before := folderContents(t, dir)

			r := open(t, o)
			r.put(0, 10, 5)
			got := r.hexBodies(len(want) / 3)
			r.close()
			r.expectLog("keep its files")

			r = open(t, o)
			if got = append(got, r.hexBodies(len(want)-len(got))...); !slices.Equal(got, want) {
				t.Fatalf("got %.16q\nwant %.16q", got, want)
			}
			r.expect(r.deliver(4), ids(0, 4))
			r.close()
			r.expectLog("can be deleted")
			r.expectLog(dir + "/checkpoint/checkpoint.meta")

			r = open(t, o)
			r.expect(r.drain(), ids(4, 10))
			r.close()
			if !maps.Equal(folderContents(t, dir), before) {
				t.Error("Flume's files have changed")
			}
		})
	}
}

func TestALaterBacklogOfFlumesIsNotTakenAsDelivered(t *testing.T) {
	dir := t.TempDir()
	o := onFlume(dir)
	for _, scenario := range []string{"clean", "partly"} {
		want := unpack(t, scenario, dir)
		r := open(t, o)
		if got := r.hexBodies(len(want)); !slices.Equal(got, want) || r.Len() != 0 {
			t.Fatalf("%s: got %.16q\nwant %.16q", scenario, got, want)
		}
		r.close()
		files, err := flumelog.Files(r.flume.options)
		must(t, err)
		for _, file := range files {
			must(t, os.Remove(file))
		}
	}
}

func folderContents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "flumec") {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			files[path] = string(data)
		}
		return err
	}))
	return files
}
