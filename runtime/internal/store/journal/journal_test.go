package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file/jceks"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// backlog returns a closed journal that holds the ids from 0 to 100, in batches of 5.
func backlog(t *testing.T) (*disktest.Disk, Options) {
	d := disktest.New()
	o := options(d, home)
	r := open(t, o)
	r.put(0, 100, 5)
	r.close()
	return d, o
}

func TestCleanRestartRepeatsNothing(t *testing.T) {
	_, o := backlog(t)
	r := open(t, o)
	first, _ := r.Take(3)
	r.expect(r.deliver(20), ids(3, 23))
	r.Rollback([]channel.Lease{first})
	r.close()

	r = open(t, o)
	if r.Len() != 80 {
		t.Errorf("Len = %d", r.Len())
	}
	r.expect(r.drain(), append(ids(0, 3), ids(23, 100)...))
	r.expectNoDamage()
	r.close()
	if left := segmentPaths(t, o); len(left) > 0 {
		t.Errorf("delivered files stay: %v", left)
	}
}

func TestFilesKeepToTheirLimitAndTakeTurns(t *testing.T) {
	d, o := backlog(t)
	for i, path := range segmentPaths(t, o) {
		data, err := disk.ReadFile(d, path)
		if must(t, err); int64(len(data)) > o.MaxFileSize || filepath.Dir(path) != o.DataDirs[i%2] {
			t.Errorf("file %d is %s, of %d bytes", i, path, len(data))
		}
	}
}

func TestOneDamagedByteCostsAtMostItsBatch(t *testing.T) {
	t.Parallel()
	whole, o := backlog(t)
	paths := segmentPaths(t, o)
	for _, path := range []string{paths[1], paths[len(paths)-1]} {
		data, err := disk.ReadFile(whole, path)
		must(t, err)
		for at := range data {
			d := whole.PowerCut(nil)
			edit(t, d, path, func(p []byte) []byte { p[at] ^= 0x10; return p })
			r := open(t, options(d, home))
			got := r.drain()
			if at < record.PreambleSize {
				r.expect(got, ids(0, 100))
			} else {
				first := slices.IndexFunc(ids(0, 100), func(id int) bool { return !slices.Contains(got, id) })
				r.expect(got, slices.Delete(ids(0, 100), first/5*5, first/5*5+5))
				r.expectLog("5 events")
			}
			r.close()
		}
	}
}

func TestTornTailIsCut(t *testing.T) {
	d, o := backlog(t)
	paths := segmentPaths(t, o)
	var size int
	edit(t, d, paths[len(paths)-1], func(p []byte) []byte {
		size = len(p)
		torn := record.Append(nil, agenttest.Lines("never acknowledged"), time.Now(), nil)
		record.Place(torn, 0, int64(size))
		return append(p, torn[:len(torn)-1]...)
	})
	r := open(t, o)
	r.expectLog("cut off a torn")
	if data, _ := disk.ReadFile(d, paths[len(paths)-1]); len(data) != size {
		t.Errorf("the file has %d bytes, not %d", len(data), size)
	}
	r.put(100, 105, 5)
	r.expect(r.drain(), ids(0, 105))
	r.expectNoDamage()
	r.close()
}

func TestARecordInABodyIsNeverTakenForOne(t *testing.T) {
	d, o := backlog(t)
	stolen, err := disk.ReadFile(d, segmentPaths(t, o)[3])
	must(t, err)
	r := open(t, o)
	r.drain()
	b := event.Of(event.Event{Body: stolen})
	r.Put(channel.Room{}, channel.NewLease(b.Events, b))
	r.put(200, 205, 5)
	r.close()

	edit(t, d, segmentPaths(t, o)[0], func(p []byte) []byte { p[record.PreambleSize+10]++; return p })
	r = open(t, o)
	r.expect(r.drain(), ids(200, 205))
	r.close()
}

func TestAMissingFileIsReportedAndReadIfItComesBack(t *testing.T) {
	for _, i := range []int{0, 2} {
		d, o := backlog(t)
		path := segmentPaths(t, o)[i]
		must(t, d.Rename(path, home+"/elsewhere"))
		r := open(t, o)
		got := r.drain()
		r.expectLog("msg=damage")
		r.close()

		must(t, d.Rename(home+"/elsewhere", path))
		r = open(t, o)
		r.expect(slices.Sorted(slices.Values(append(got, r.drain()...))), ids(0, 100))
		r.close()
	}
}

func TestSettingsMayChange(t *testing.T) {
	for name, change := range map[string]func(*Options){
		"a smaller capacity":     func(o *Options) { o.Limits.Capacity = 5 },
		"another checkpointDir":  func(o *Options) { o.CheckpointDir = home + "/new" },
		"one data folder fewer":  func(o *Options) { o.DataDirs = o.DataDirs[1:] },
		"new data folders":       func(o *Options) { o.DataDirs = []string{home + "/new"} },
		"one folder for all":     func(o *Options) { o.DataDirs = []string{o.CheckpointDir} },
		"the folders in reverse": func(o *Options) { slices.Reverse(o.DataDirs) },
		"no syncs":               func(o *Options) { o.SyncEvery = time.Hour },
		"encryption":             func(o *Options) { o.Keys, o.ActiveKey = keys("secrets.jceks"), "key-0" },
	} {
		t.Run(name, func(t *testing.T) {
			_, o := backlog(t)
			r := open(t, o)
			r.deliver(12)
			r.close()
			change(&o)
			for _, want := range [][]int{ids(12, 50), ids(50, 100)} {
				r = open(t, o)
				r.expect(r.deliver(len(want)), want)
				r.expectNoDamage()
				r.close()
			}
		})
	}
}

func TestAnotherChannelsCheckpointLosesNothing(t *testing.T) {
	d, o := backlog(t)
	other := options(d, home+"2")
	r := open(t, other)
	r.put(500, 700, 50)
	r.drain()
	r.close()

	o.CheckpointDir = other.CheckpointDir
	r = open(t, o)
	r.put(100, 110, 5)
	r.close()
	r = open(t, o)
	if r.Len() != 110 {
		t.Errorf("Len = %d", r.Len())
	}
	r.expect(r.drain(), ids(0, 110))
	r.close()
}

func TestACopyLeavesTheOriginalAlone(t *testing.T) {
	original := options(disk.OS{}, t.TempDir())
	r := open(t, original)
	r.put(0, 30, 5)
	r.close()
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS(filepath.Dir(original.CheckpointDir))))
	for _, o := range []Options{options(disk.OS{}, root), original} {
		r := open(t, o)
		r.expect(r.drain(), ids(0, 30))
		r.close()
	}
}

func TestADamagedCheckpointOnlyRepeats(t *testing.T) {
	d, o := backlog(t)
	r := open(t, o)
	r.deliver(3)
	r.close()
	must(t, d.Remove(o.DataDirs[0]+"/"+copyName))
	edit(t, d, o.CheckpointDir+"/"+checkpointName, func([]byte) []byte { return []byte("garbage") })
	r = open(t, o)
	r.expectLog("may be delivered again")
	r.expect(r.drain(), ids(0, 100))
	r.close()
}

func TestFullDiskRefusesDrainsAndRecovers(t *testing.T) {
	for name, minFree := range map[string]int64{"minimumRequiredSpace": 2000, "no space left": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := disktest.New()
			o := options(d, home)
			o.MinFree = minFree
			r := open(t, o)
			d.SetCapacity(d.Used() + 6000)
			next := 0
			spin(t, "a refusal", func() bool {
				if stored, _ := r.Progress(); r.writer.unstoredBytes.Load() > 0 && !strings.Contains(r.log.String(), name) || stored == 0 {
					return false
				}
				_, err := r.offer(next, next+5)
				if err == nil {
					next += 5
				}
				return err != nil && strings.Contains(err.Error(), name)
			})
			r.expect(r.drain(), ids(0, next))
			r.put(next, next+20, 5)
			r.expect(r.drain(), ids(next, next+20))
			r.expectLog("recovered")
			r.expectNoDamage()
			r.close()
		})
	}
}

func TestStartsAndDrainsOnAFullDisk(t *testing.T) {
	d, o := backlog(t)
	d.SetCapacity(1)
	o.MinFree = 1
	r := open(t, o)
	if _, err := r.offer(0, 1); err == nil {
		t.Error("a put was taken")
	}
	r.expect(r.deliver(60), ids(0, 60))
	r.close()
	r = open(t, o)
	r.expect(r.drain(), ids(60, 100))
	r.close()
}

func TestPutsShareASync(t *testing.T) {
	d := disktest.New()
	o := options(d, home)
	o.MaxFileSize = segmentSize
	r := open(t, o)
	var syncs atomic.Int64
	gate := make(chan struct{})
	d.SetHook(func(op, path string) error {
		if op == "sync" && strings.HasSuffix(path, ".log") {
			<-gate
			syncs.Add(1)
		}
		return nil
	})
	var end uint64
	for id := range 100 {
		end, _ = r.offer(id, id+1)
	}
	if stored, _ := r.Progress(); stored > end-100 {
		t.Error("a put counts as stored before its sync")
	}
	close(gate)
	r.expect(r.drain(), ids(0, 100))
	if r.close(); syncs.Load() > 2 {
		t.Errorf("%d syncs", syncs.Load())
	}
}

func TestWithoutSyncsAPutIsStoredButNotSafe(t *testing.T) {
	o := options(disktest.New(), home)
	o.SyncEvery = time.Hour
	r := open(t, o)
	r.put(0, 5, 5)
	if stored, safe := r.Progress(); stored != safe+5 {
		t.Errorf("stored %d, safe %d", stored, safe)
	}
	r.close()
	if stored, safe := r.Progress(); stored != safe {
		t.Errorf("after Close: stored %d, safe %d", stored, safe)
	}
}

func TestALaterSyncDoesNotVouchForAFailedOne(t *testing.T) {
	d := disktest.New()
	o := options(d, home)
	o.SyncEvery = time.Hour
	r := open(t, o)
	_, first := r.Progress()
	var failed atomic.Bool
	d.SetHook(func(op, path string) error {
		if op == "sync" && strings.HasSuffix(path, ".log") && !failed.Swap(true) {
			return errors.New("the disk has dropped the pages")
		}
		return nil
	})
	r.put(0, 100, 5) // These need several segments, and each is synced as it ends.
	r.close()
	if _, safe := r.Progress(); !failed.Load() || safe != first {
		t.Errorf("%d events count as safe", safe-first)
	}
}

func TestAStartReadsOneSegment(t *testing.T) {
	d, o := backlog(t)
	read := map[string]bool{}
	d.SetHook(func(op, path string) error {
		if op == "read" && strings.HasSuffix(path, ".log") {
			read[path] = true
		}
		return nil
	})
	if open(t, o).close(); len(read) != 1 {
		t.Errorf("read %v", read)
	}
}

func TestASecondOwnerIsRefused(t *testing.T) {
	o := options(disk.OS{}, t.TempDir())
	r := open(t, o)
	o.CheckpointDir = t.TempDir()
	if _, err := tryOpen(t, o); !errors.Is(err, lock.ErrHeld) {
		t.Errorf("the second got %v", err)
	}
	r.close()
	open(t, o).close()
}

func TestANewerFormatIsRefused(t *testing.T) {
	d, o := backlog(t)
	paths := segmentPaths(t, o)
	edit(t, d, paths[len(paths)-1], func(p []byte) []byte {
		p[8]++
		binary.LittleEndian.PutUint32(p[12:], record.Checksum(p[:12]))
		return p
	})
	if _, err := tryOpen(t, o); err == nil || !strings.Contains(err.Error(), "format version 3") {
		t.Errorf("got %v", err)
	}
}

func keys(store string) Keys {
	dir := fixture("keystore")
	return jceks.New(jceks.Config{
		KeyStoreFile: filepath.Join(dir, store), KeyStorePasswordFile: filepath.Join(dir, "store-password.txt"),
		Keys: []jceks.Key{{Alias: "key-0"}, {Alias: "key-1", PasswordFile: filepath.Join(dir, "key-password.txt")}},
	})
}

func TestEncryptedEventsWaitForTheirKey(t *testing.T) {
	t.Parallel()
	d := disktest.New()
	o := options(d, home)
	o.Keys, o.ActiveKey = keys("secrets.jceks"), "key-0"
	r := open(t, o)
	r.put(0, 30, 5)
	r.close()
	for _, path := range segmentPaths(t, o) {
		if data, _ := disk.ReadFile(d, path); bytes.Contains(data, []byte("xyz")) || bytes.Contains(data, []byte("empty")) {
			t.Fatalf("%s is in clear", path)
		}
	}

	none, wrong := options(d, home), o
	wrong.Keys = keys("other.jceks")
	for _, o := range []Options{none, wrong} {
		r = open(t, o)
		if _, ok := r.Take(10); ok || r.Len() != 30 {
			t.Errorf("took an event, or gave up on one: %d are left", r.Len())
		}
		r.expectLog("cannot read")
		r.close()
	}
	r = open(t, o)
	r.expect(r.drain(), ids(0, 30))
	r.close()
}

func inspect(t *testing.T, o Options) channel.Contents {
	j := New(o)
	must(t, j.Locate(nil))
	contents, err := j.Inspect(component.NewEnv(component.Channel, "c1", new(agenttest.Log).Logger(), nil), func(err error) { t.Error(err) })
	must(t, err)
	t.Cleanup(func() { must(t, contents.Close()) })
	return contents
}

func TestInspectChangesNothingAndKeepsUpWithAnAgent(t *testing.T) {
	d, o := backlog(t)
	r := open(t, o)
	r.deliver(12)
	bytes, oldest, err := inspect(t, o).Measure()
	if size := d.Used() - 2*slotSize; err != nil || time.Since(oldest) > time.Hour || bytes >= size || bytes < size/2 {
		t.Errorf("Measure = %d of %d, %v, %v", bytes, size, oldest, err)
	}

	contents := inspect(t, o)
	if contents.Len() != 88 {
		t.Errorf("Len = %d", contents.Len())
	}
	r.deliver(40)
	r.close()
	d.SetHook(func(op, path string) error {
		if !slices.Contains([]string{"open", "read", "size", "close", "list"}, op) {
			t.Errorf("%s %s", op, path)
		}
		return nil
	})
	inspect(t, o)
	var got []int
	for events, _, err := contents.Next(); len(events) > 0 || err != nil; events, _, err = contents.Next() {
		must(t, err)
		got = append(got, idsOf(t, events)...)
	}
	r.expect(got[len(got)-48:], ids(52, 100))
}

func TestScatteredDeliveriesAreAllRemembered(t *testing.T) {
	const events = 60_000 // Their spans need several slots.
	o := options(disk.OS{}, t.TempDir())
	o.MaxFileSize = 1 << 20
	r := open(t, o)
	r.put(0, events, 1000)
	var delivered []channel.Lease
	var waiting []int
	for id := range events {
		lease, _ := r.Take(1)
		if id%2 == 0 {
			delivered = append(delivered, lease)
		} else {
			waiting = append(waiting, id)
		}
	}
	r.Commit(delivered)
	r.close()

	// The second start reads what the first has written of what it read.
	open(t, o).close()
	r = open(t, o)
	var got []int
	for lease, ok := r.Take(1000); ok; lease, ok = r.Take(1000) {
		got = append(got, idsOf(t, lease.Events)...)
	}
	if !slices.Equal(got, waiting) {
		t.Errorf("%d events come, and %d were waiting", len(got), len(waiting))
	}
	r.expectNoDamage()
	r.close()
}
