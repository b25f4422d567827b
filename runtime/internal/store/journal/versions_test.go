package journal

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
)

var makeFixture = flag.Bool("make-fixture", false, "write the fixture of a new format version")

// Each fixture holds the ids from 0 to 60, of which 0 to 4 and 12 to 19 are
// delivered, and those from 40 on are encrypted.
var leftInFixture = slices.Concat(ids(5, 12), ids(20, 60))

func encrypted(o Options) Options {
	o.Keys, o.ActiveKey = keys("secrets.jceks"), "key-0"
	return o
}

// writeFixture leaves a killed journal, so that the last claim is only in its record.
func writeFixture(t *testing.T) {
	d := disktest.New()
	r := open(t, options(d, home))
	for from := 0; from < 40; from += 4 {
		r.putClaimed(from, from+4)
	}
	r.close()
	r = open(t, encrypted(options(d, home)))
	defer r.close()
	r.putClaimed(40, 58)
	r.deliver(5)
	r.Take(3)
	r.Take(4)
	r.deliver(8)
	r.CommitWithNote(nil, "k1", []byte("a note"))
	must(t, r.SyncCommits())
	r.putClaimed(58, 60)

	killed := d.PowerCut(nil)
	for _, dir := range []string{"checkpoint", "data1", "data2"} {
		target := fixture(fmt.Sprintf("file-channel/v%d/%s", formatVersion, dir))
		names, err := killed.List(filepath.Join(home, dir))
		must(t, errors.Join(err, os.MkdirAll(target, 0o777)))
		for _, name := range names {
			data, err := disk.ReadFile(killed, filepath.Join(home, dir, name))
			must(t, errors.Join(err, os.WriteFile(filepath.Join(target, name), data, 0o666)))
		}
	}
}

func loadFixture(t *testing.T, name string) *disktest.Disk {
	d, files := disktest.New(), os.DirFS(fixture(name))
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return disk.MkdirAll(d, filepath.Join(home, path))
		}
		data, err := fs.ReadFile(files, path)
		return errors.Join(err, disk.WriteFile(d, filepath.Join(home, path), data))
	}))
	return d
}

func TestVersion1Opens(t *testing.T) {
	r := open(t, encrypted(options(disk.OS{}, copyFixture(t, "file-channel/v1"))))
	r.expect(r.drain(), leftInFixture)
	r.expectNoDamage()
	r.close()
}

func TestVersion2Opens(t *testing.T) {
	if *makeFixture {
		writeFixture(t)
	}
	r := open(t, encrypted(options(disk.OS{}, copyFixture(t, "file-channel/v2"))))
	defer r.close()
	if held := r.Holding("log"); !slices.Equal(held.Spans, channel.Spans{{End: 60}}) || string(held.Proof) != "60" {
		t.Errorf("it holds %v, with the proof %q", held.Spans, held.Proof)
	}
	if note := r.Note("k1"); string(note) != "a note" {
		t.Errorf("the note is %q", note)
	}
	r.expect(r.drain(), leftInFixture)
	r.expectNoDamage()
}

// crashesOf returns what a kill or a power cut may leave before each change that a start and a stop make.
func crashesOf(t *testing.T, d *disktest.Disk, chance *rand.Rand) (kills, cuts []*disktest.Disk) {
	d.SetHook(func(op, _ string) error {
		if op == "write" || op == "sync" || op == "rename" {
			kills = append(kills, d.KillInHook())
			cuts = append(cuts, d.PowerCutInHook(nil), d.PowerCutInHook(chance), d.PowerCutInHook(chance))
		}
		return nil
	})
	open(t, options(d, home)).close()
	return kills, cuts
}

func TestTheMigrationFromVersion1SurvivesCrashes(t *testing.T) {
	t.Parallel()
	d := loadFixture(t, "file-channel/v1")
	// The copy would make up for a checkpoint that the migration had spoilt.
	must(t, errors.Join(d.Remove(home+"/data1/"+copyName), d.SyncDir(home+"/data1")))

	chance := rand.New(rand.NewPCG(7, 8))
	kills, crashed := crashesOf(t, d, chance)
	for _, killed := range kills {
		_, cuts := crashesOf(t, killed, chance)
		crashed = append(crashed, cuts...)
	}
	withKey := encrypted(options(nil, home))
	for _, left := range crashed {
		withKey.FS = left
		r := open(t, withKey)
		r.expect(r.drain(), leftInFixture)
		r.expectNoDamage()
		r.close()
	}
}
