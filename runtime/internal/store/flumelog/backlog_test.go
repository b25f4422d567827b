package flumelog_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/channel/file/jceks"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
)

const (
	repo     = "../../../.."
	fixtures = repo + "/test/fixtures/flume-file-channel"
	stores   = repo + "/test/fixtures/keystore"
)

// scenarios are the channels that Channels.java leaves.
var scenarios = []string{"clean", "empty", "partly", "two-dirs", "encrypted", "rekeyed", "backup", "backup-snappy", "killed", "inflight"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d events, want %d:\n%.20q\n%.20q", len(got), len(want), got[:min(len(got), 100)], want[:min(len(want), 100)])
	}
}

func keys(store string) *jceks.Provider {
	return jceks.New(jceks.Config{
		KeyStoreFile:         filepath.Join(stores, store),
		KeyStorePasswordFile: stores + "/store-password.txt",
		Keys:                 []jceks.Key{{Alias: "key-1", PasswordFile: stores + "/key-password.txt"}},
	})
}

var secrets = keys("secrets.jceks")

func options(dir string) flumelog.Options {
	return flumelog.Options{
		CheckpointDir: dir + "/checkpoint", BackupDir: dir + "/backup",
		DataDirs: []string{dir + "/data", dir + "/data2"}, Keys: secrets,
	}
}

// unpack returns a fresh copy of a folder of the fixture.
func unpack(t testing.TB, name string) string {
	archive, err := zip.OpenReader(fixtures + "/flume-1.11.zip")
	check(t, err)
	sub, err := fs.Sub(archive, name)
	check(t, err)
	dir := t.TempDir()
	check(t, os.CopyFS(dir, sub))
	check(t, archive.Close())
	return dir
}

func read(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func edit(t testing.TB, path string, change func([]byte) []byte) {
	check(t, os.WriteFile(path, change(read(t, path)), 0o600))
}

func delivered(t testing.TB, dir string) []string {
	return strings.FieldsFunc(string(read(t, dir+"/delivered")), func(r rune) bool { return r == '\n' })
}

type result struct {
	events      []string // as Channels.java lists them
	damage      []error
	skipped     []*flumelog.EventError
	fingerprint [16]byte
}

func drain(t testing.TB, o flumelog.Options) result {
	t.Helper()
	r, err := tryDrain(t, o)
	check(t, err)
	return r
}

func tryDrain(t testing.TB, o flumelog.Options) (r result, err error) {
	o.Damage = func(err error) { r.damage = append(r.damage, err) }
	finished := false
	o.Progress = func(done, total int64) { finished = done == total }
	b, err := flumelog.Open(o)
	if err != nil {
		return r, err
	}
	if !finished {
		t.Error("progress did not reach its total")
	}
	var pool event.Pool
	for next := 0; next < b.Len(); {
		batch, from := pool.Get(), next
		next, err = b.Read(batch, from, 17)
		if len(batch.Events) != next-from || next-from > 17 {
			t.Fatalf("%d events lead from %d to %d", len(batch.Events), from, next)
		}
		if bad, ok := errors.AsType[*flumelog.EventError](err); ok && bad.Index == next {
			r.skipped, next = append(r.skipped, bad), next+1
		} else {
			check(t, err)
		}
		for _, e := range batch.Events {
			e.Headers = slices.SortedFunc(slices.Values(e.Headers), func(a, b event.Header) int { return strings.Compare(a.Name, b.Name) })
			r.events = append(r.events, fmt.Sprintf("%x %s", e.Body, e.AppendHeaders(nil)))
		}
		batch.Release()
	}
	r.fingerprint = b.Fingerprint()
	return r, b.Close()
}

func snapshot(t *testing.T, dir string) (state []string) {
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			state = append(state, fmt.Sprint(path, info.ModTime(), crc32.ChecksumIEEE(read(t, path))))
		}
		return err
	}))
	return state
}

func compareWithFlume(t *testing.T, root string) {
	seen := map[[16]byte]bool{}
	for _, name := range scenarios {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(root, name)
			want, before := delivered(t, dir), snapshot(t, dir)
			if name == "inflight" {
				slices.Sort(want) // Flume shuffles what was in flight.
			}
			if (len(want) == 0) != (name == "empty") {
				t.Fatalf("Flume delivered %d events", len(want))
			}
			got := drain(t, options(dir))
			equal(t, got.events, want)
			if len(got.damage)+len(got.skipped) > 0 || seen[got.fingerprint] {
				t.Errorf("damage %v, skipped %v, fingerprint %x", got.damage, got.skipped, got.fingerprint)
			}
			seen[got.fingerprint] = true

			o := options(dir)
			o.CheckpointDir, o.BackupDir = "", ""
			alone := drain(t, o)
			if name == "two-dirs" { // The log of a take may go before that of its put.
				equal(t, alone.events[len(alone.events)-len(want):], want)
			} else if equal(t, alone.events, want); alone.fingerprint != got.fingerprint {
				t.Error("the fingerprint depends on the checkpoint")
			}
			equal(t, snapshot(t, dir), before)
		})
	}
}

func TestFixture(t *testing.T) { compareWithFlume(t, unpack(t, ".")) }

func TestBadCheckpoint(t *testing.T) {
	faults := map[string]struct {
		file   string
		change func([]byte) []byte
	}{
		"unfinished": {"checkpoint", func(p []byte) []byte { p[4*8+7] = 1; return p }},
		"stale":      {"checkpoint", func(p []byte) []byte { p[15]++; return p }},
		"short":      {"checkpoint", func(p []byte) []byte { return p[:8500] }},
		"zeroed":     {"checkpoint", func(p []byte) []byte { clear(p[8232:]); return p }},
		"meta":       {"checkpoint.meta", func(p []byte) []byte { return p[:9] }},
		"inflight":   {"inflighttakes", func(p []byte) []byte { p[0]++; return p }},
	}
	for _, name := range []string{"partly", "backup", "backup-snappy"} {
		for fault, f := range faults {
			t.Run(name+" "+fault, func(t *testing.T) {
				dir := unpack(t, name)
				edit(t, dir+"/checkpoint/"+f.file, f.change)
				got := drain(t, options(dir))
				equal(t, got.events, delivered(t, dir))
				if len(got.damage) != 1 { // A second would be of the backup.
					t.Errorf("damage: %v", got.damage)
				}
			})
		}
	}
}

// A clean checkpoint, or its backup, spares the reading of what it covers.
func TestCheckpointSparesReplay(t *testing.T) {
	for name, remove := range map[string]string{"partly": "backup", "backup": "checkpoint", "backup-snappy": "checkpoint"} {
		dir := unpack(t, name)
		check(t, os.RemoveAll(filepath.Join(dir, remove)))
		logs, err := filepath.Glob(dir + "/data/log-*[0-9]")
		check(t, err)
		o := options(dir)
		o.Progress = func(_, total int64) {
			if total > 1<<20 || len(logs) < 2 {
				t.Errorf("%s: replayed %d bytes of %d logs", name, total, len(logs))
			}
		}
		b, err := flumelog.Open(o)
		check(t, err)
		check(t, b.Close())
	}
}

func TestRefusals(t *testing.T) {
	removeMetas := func(dir string, _ *flumelog.Options) {
		metas, _ := filepath.Glob(dir + "/data/*.meta")
		for _, path := range metas {
			check(t, os.Remove(path))
		}
	}
	for _, c := range []struct {
		scenario, want string
		change         func(string, *flumelog.Options)
	}{
		{"encrypted", `encrypted with key "key-0", and the channel has no`, func(_ string, o *flumelog.Options) { o.Keys = nil }},
		{"encrypted", "is not the one that it was encrypted with", func(_ string, o *flumelog.Options) { o.Keys = keys("other.jceks") }},
		{"encrypted", `no secret key "key-0"`, func(_ string, o *flumelog.Options) { o.Keys = keys("one.jceks") }},
		{"encrypted", "may be encrypted", removeMetas},
		{"clean", "version 2 log", func(dir string, _ *flumelog.Options) {
			check(t, os.WriteFile(dir+"/data/log-7", []byte{0, 0, 0, 2, 0, 0, 0, 7}, 0o600))
		}},
		{"clean", "different channels", func(_ string, o *flumelog.Options) { o.DataDirs[1] = unpack(t, "killed/data") }},
	} {
		dir := unpack(t, c.scenario)
		o := options(dir)
		c.change(dir, &o)
		if b, err := flumelog.Open(o); b != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestMissingFiles(t *testing.T) {
	dir := unpack(t, "clean")
	check(t, os.Remove(dir+"/data/log-1.meta"))
	got := drain(t, options(dir))
	if equal(t, got.events, delivered(t, dir)); len(got.damage) != 1 {
		t.Errorf("without a meta file: %v", got.damage)
	}

	dir = unpack(t, "two-dirs")
	check(t, os.RemoveAll(dir+"/data2"))
	got = drain(t, options(dir))
	if len(got.events) == 0 || !strings.Contains(fmt.Sprint(got.damage), "is in none of the data directories") {
		t.Errorf("without a directory: %d events, %v", len(got.events), got.damage)
	}
}

func TestBadEventIsSkippedAlone(t *testing.T) {
	for reason, change := range map[string]func(record []byte){
		"checksum": func(p []byte) { p[bytes.Index(p, []byte("00000010"))]++ },
		"damaged":  func(p []byte) { p[1] = 0x70 },
		"blanked":  func(p []byte) { p[0] = 0 },
	} {
		dir := unpack(t, "clean")
		var offset int
		edit(t, dir+"/data/log-1", func(p []byte) []byte {
			before, _, _ := bytes.Cut(p, []byte("00000010"))
			offset = bytes.LastIndex(before, []byte("\x7f\x00\x00\x00"))
			change(p[offset:])
			return p
		})
		got := drain(t, options(dir))
		equal(t, got.events, slices.Delete(delivered(t, dir), 10, 11))
		if bad := got.skipped[0]; bad.Offset != int64(offset) || bad.File != filepath.Join(dir, "data", "log-1") || !strings.Contains(bad.Error(), reason) {
			t.Errorf("got %v, want %s at %d", bad, reason, offset)
		}
	}
}

func TestFiles(t *testing.T) {
	dir := unpack(t, "backup-snappy")
	kept := []string{"/data/log-1.bak", "/data/log-", "/checkpoint/notes"}
	for _, name := range kept {
		check(t, os.WriteFile(dir+name, nil, 0o600))
	}
	files, err := flumelog.Files(options(dir))
	check(t, err)
	for _, path := range files {
		check(t, os.Remove(path))
	}
	left, _ := filepath.Glob(dir + "/*/*")
	left = slices.DeleteFunc(left, func(path string) bool {
		return strings.HasSuffix(path, "in_use.lock") || strings.HasSuffix(path, "queueset")
	})
	if len(left) != len(kept) {
		t.Errorf("left %q, want %q", left, kept)
	}
	if b, err := flumelog.Open(options(dir)); b != nil || err != nil {
		t.Errorf("without logs: %v, %v", b, err)
	}
}

func TestHolder(t *testing.T) {
	_, err := os.Stat("/proc/self/fd")
	visible := err == nil
	for _, c := range []struct {
		name string
		flag int
		held bool
	}{{"in_use.lock", os.O_RDONLY, true}, {"log-1", os.O_RDWR, true}, {"log-1", os.O_RDONLY, false}, {"other", os.O_RDWR, false}} {
		dir, elsewhere := t.TempDir(), t.TempDir()
		check(t, os.WriteFile(filepath.Join(elsewhere, c.name), nil, 0o600))
		file, err := os.OpenFile(filepath.Join(dir, c.name), c.flag|os.O_CREATE, 0o600)
		check(t, err)
		child := exec.Command("sleep", "60")
		child.Stdin = file
		check(t, child.Start())
		pid, found := flumelog.Holder([]string{dir})
		_, wrongly := flumelog.Holder([]string{elsewhere})
		check(t, errors.Join(child.Process.Kill(), file.Close()))
		_ = child.Wait()
		if found != (c.held && visible) || found && pid != child.Process.Pid || wrongly {
			t.Errorf("%+v: got %d, %v, and %v elsewhere", c, pid, found, wrongly)
		}
	}
}

func FuzzOpen(f *testing.F) {
	dir := unpack(f, "killed")
	names := []string{"data/log-1", "data/log-1.meta", "checkpoint/checkpoint.meta", "checkpoint/checkpoint.snappy"}
	f.Add(bytes.TrimRight(read(f, dir+"/"+names[0]), "\x80"), read(f, dir+"/"+names[1]), read(f, dir+"/"+names[2]),
		read(f, unpack(f, "backup-snappy/backup")+"/checkpoint.snappy"))
	check(f, os.Remove(dir+"/checkpoint/checkpoint"))
	f.Fuzz(func(t *testing.T, log, meta, summary, checkpoint []byte) {
		for i, data := range [][]byte{log, meta, summary, checkpoint} {
			check(t, os.WriteFile(filepath.Join(dir, names[i]), data, 0o600))
		}
		first, err := tryDrain(t, options(dir))
		if err != nil {
			return
		}
		again := drain(t, options(dir))
		if equal(t, again.events, first.events); again.fingerprint != first.fingerprint {
			t.Error("the fingerprint changed")
		}
	})
}
