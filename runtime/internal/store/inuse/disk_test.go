//go:build unix

package inuse_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

// disk watches the syncs of real files, and so knows what a power cut may leave of them.
type disk struct {
	t *testing.T
	// links has a hard link to each file that was seen, so that it can come back with its ID.
	links string

	mu      sync.Mutex
	data    map[uint64]string            // as last synced, by ID
	folders map[string]map[string]uint64 // as last synced: the ID of each name, or 0 for a folder
}

// tree is the files under a folder at one moment.
type tree struct {
	names, syncedNames map[string]uint64
	data, syncedData   map[uint64]string
}

func newDisk(t *testing.T) *disk {
	return &disk{t: t, links: t.TempDir(), data: map[uint64]string{}, folders: map[string]map[string]uint64{}}
}

func (d *disk) link(id uint64) string { return filepath.Join(d.links, fmt.Sprint(id)) }

// list returns a folder's entries as they are now.
func (d *disk) list(folder string) map[string]uint64 {
	ids := map[string]uint64{}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := entry.Info()
		switch {
		case err != nil:
		case info.IsDir():
			ids[path] = 0
		default:
			ids[path] = localfile.ID(info)
			_ = os.Link(path, d.link(ids[path])) // It may be there already.
		}
	}
	return ids
}

func (d *disk) sync(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		d.folders[file.Name()] = d.list(file.Name())
		return nil
	}
	d.list(filepath.Dir(file.Name()))
	id := localfile.ID(info)
	d.data[id] = read(d.link(id))
	return nil
}

func (d *disk) tree(root string) tree {
	t := tree{
		names:       walk(root, d.list),
		syncedNames: walk(root, func(folder string) map[string]uint64 { return d.folders[folder] }),
		data:        map[uint64]string{},
		syncedData:  maps.Clone(d.data),
	}
	for _, names := range []map[string]uint64{t.names, t.syncedNames} {
		for _, id := range names {
			t.data[id] = read(d.link(id))
		}
	}
	return t
}

func walk(folder string, list func(string) map[string]uint64) map[string]uint64 {
	files := map[string]uint64{}
	for path, id := range list(folder) {
		if id == 0 {
			maps.Copy(files, walk(path, list))
		} else {
			files[path] = id
		}
	}
	return files
}

// image is the files under a folder after a crash, by path.
type image map[string]imageFile

type imageFile struct {
	id   uint64
	data string
}

// damage returns what a power cut leaves of the unsynced end of a file.
type damage func(tail string) string

func intact(tail string) string { return tail }

// tears returns the ways in which an output file may end: short, or in NULs.
func tears() []damage {
	all := []damage{intact}
	for _, kept := range []func(int) int{
		func(int) int { return 0 },
		func(n int) int { return min(n, 1) },
		func(n int) int { return n / 2 },
		func(n int) int { return max(n-1, 0) },
	} {
		short := func(tail string) string { return tail[:kept(len(tail))] }
		zeroed := func(tail string) string { return short(tail) + strings.Repeat("\x00", len(tail)-kept(len(tail))) }
		all = append(all, short, zeroed)
	}
	return all
}

// rollbacks returns the ways in which the journal may end: after any line, or within the last.
func rollbacks() []damage {
	all := []damage{intact, func(tail string) string { return tail[:max(len(tail)-2, 0)] + "\x00\x00"[:min(len(tail), 2)] }}
	for n := range 12 {
		all = append(all, func(tail string) string {
			lines := strings.SplitAfter(tail, "\n")
			return strings.Join(lines[:min(n, len(lines))], "")
		})
	}
	return all
}

// images returns each different thing that the damages may leave, with new names kept or lost.
// The first is the tree as it is.
func (t tree) images(damages []damage) []image {
	var all []image
	seen := map[string]bool{}
	for _, names := range []map[string]uint64{t.names, t.syncedNames} {
		for _, harm := range damages {
			files := image{}
			for path, id := range names {
				synced := t.syncedData[id]
				files[path] = imageFile{id, synced + harm(strings.TrimPrefix(t.data[id], synced))}
			}
			if key := fmt.Sprint(files); !seen[key] {
				seen[key] = true
				all = append(all, files)
			}
		}
	}
	return all
}

func (d *disk) restore(root string, files image) {
	for _, path := range filesUnder(root) {
		must(d.t, os.Remove(path))
	}
	for path, file := range files {
		must(d.t, os.Link(d.link(file.id), path))
		// ext4 would wait for the disk if the file were emptied first.
		out, err := os.OpenFile(path, os.O_WRONLY, 0)
		must(d.t, err)
		_, err = out.WriteString(file.data)
		must(d.t, err)
		must(d.t, out.Truncate(int64(len(file.data))))
		must(d.t, out.Close())
	}
}
