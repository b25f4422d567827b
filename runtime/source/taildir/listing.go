package taildir

import (
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/folder"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

const (
	// A folder that takes longer than cheapListing to search is searched again only
	// after listingPause times as long. The files that wait then share one listing,
	// so rotating many costs time in proportion to their number.
	cheapListing = 5 * time.Millisecond
	listingPause = 10
	// listingLife is how long a listing is kept.
	listingLife = time.Minute
)

// listing is the regular files of a folder, whether or not a group matches them.
type listing struct {
	began   time.Time
	cost    time.Duration
	files   []*sighting // oldest first
	byInode map[uint64]*sighting
	byPath  map[string]bool
	// rotations are the files whose names say that they are rotations, by the log's path.
	rotations map[string][]*sighting
	// alike are the unread files by the heads that they fit. It is nil until it is needed.
	alike map[headKey][]*sighting
}

// listingSince returns a listing of a folder that is no older than a time, or
// else how long to wait for one.
func (t *tailer) listingSince(dir string, since time.Time) (l *listing, wait time.Duration) {
	last := t.listings[dir]
	if last != nil && last.began.After(since) {
		return last, 0
	}
	if last != nil && last.cost > cheapListing {
		wait = time.Until(last.began.Add(listingPause * last.cost))
	}
	if wait > 0 {
		return nil, min(wait, listingLife)
	}
	return t.listAll(dir), 0
}

func (t *tailer) listAll(dir string) *listing {
	l := &listing{began: time.Now(), byInode: map[uint64]*sighting{}, byPath: map[string]bool{}, rotations: map[string][]*sighting{}}
	_ = folder.Each(dir, func(entry fs.DirEntry) { // A rescan reports a folder's errors.
		path := folder.Join(dir, entry.Name())
		s, err := statPath(path)
		if err == nil && s.mode.IsRegular() {
			l.files = append(l.files, &sighting{alias: alias{path: path}, status: s})
		}
	})
	slices.SortFunc(l.files, oldestFirst)
	for _, s := range l.files {
		l.byInode[s.id.inode] = s
		l.byPath[s.path] = true
		for _, log := range logsOf(s.path) {
			l.rotations[log] = append(l.rotations[log], s)
		}
	}
	l.cost = time.Since(l.began)
	t.listings[dir] = l
	return l
}

// beginningLike returns the unread files of a listing that begin with the bytes
// that led to a position, oldest first.
func (t *tailer) beginningLike(l *listing, p position) []*sighting {
	if l.alike != nil {
		return l.alike[p.key()]
	}
	began := time.Now()
	l.alike = map[headKey][]*sighting{}
	for _, s := range l.files {
		if s.size == 0 || t.isBeingRead(s) {
			continue
		}
		_ = withText(s, func(text io.ReaderAt, _ packed.Format) { // What cannot be read is of no use.
			top, _ := t.top(text, window)
			for _, key := range t.heads.keysOf(top) {
				l.alike[key] = append(l.alike[key], s)
			}
		})
	}
	l.cost += time.Since(began)
	return l.alike[p.key()]
}

// withText opens a file for a moment, and unzips it if need be. It fails with
// fs.ErrNotExist if the file is no longer where it was seen.
func withText(s *sighting, use func(text io.ReaderAt, format packed.Format)) error {
	handle, err := openFile(s.path)
	if err != nil {
		return err
	}
	defer handle.Close() //nolint:errcheck // It was only read.
	now, err := statFile(handle)
	if err != nil {
		return err
	}
	if now.id != s.id {
		return fs.ErrNotExist
	}
	format, err := packed.FormatOf(handle)
	if err != nil {
		return err
	}
	if format == packed.Gzip {
		use(packed.NewText(handle), format)
	} else {
		use(handle, format)
	}
	return nil
}
