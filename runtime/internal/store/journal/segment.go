package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// segmentSize is how much a start may have to scan, and the step by which
	// space comes back.
	segmentSize = 16 << 20
	// segmentNameFormat holds a segment's first position and its serial.
	segmentNameFormat = "flumec-%016x-%x.log"
	// wholeFile is the size of a segment that an earlier run closed, and that nobody has measured.
	wholeFile = -1
)

// segment is one file of records.
type segment struct {
	path string
	// serial orders two segments with the same first position, as a failed write
	// leaves them. The later one counts.
	serial uint64
	first  uint64 // the position of its first event

	// The writer changes these with the journal's mutex held. Whatever the file holds
	// beyond them is not stored, and must not be read.
	end  uint64 // one past its last position
	size int64  // in bytes, or wholeFile
}

func segmentName(first, serial uint64) string { return fmt.Sprintf(segmentNameFormat, first, serial) }

// listSegments returns the segments in a folder, with their ends yet to be found.
func listSegments(fsys disk.FS, dir string) ([]*segment, error) {
	names, err := fsys.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var found []*segment
	for _, name := range names {
		var first, serial uint64
		_, err := fmt.Sscanf(name, segmentNameFormat, &first, &serial)
		// Sscanf alone would also take a name with more after it, such as ".bak".
		if err == nil && name == segmentName(first, serial) {
			found = append(found, &segment{path: filepath.Join(dir, name), serial: serial, first: first, size: wholeFile})
		}
	}
	return found, nil
}

// sortSegments puts the oldest first, and drops copies of one that lie in several folders.
func sortSegments(segments []*segment) []*segment {
	compare := func(a, b *segment) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.serial, b.serial))
	}
	slices.SortStableFunc(segments, compare)
	return slices.CompactFunc(segments, func(a, b *segment) bool { return compare(a, b) == 0 })
}

// scan sets a segment's end and size by its last intact record, and returns how many
// bytes follow that. The positions below synced are known to have been on the disk.
func (s *segment) scan(fsys disk.FS, mode access, synced uint64) (trailing int64, err error) {
	flag := os.O_RDONLY
	if mode == asOwner {
		flag = os.O_RDWR // Some systems sync only a file that is open for writing.
	}
	f, err := fsys.OpenFile(s.path, flag)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	fileSize, err := f.Size()
	if err != nil {
		return 0, err
	}

	scanner := record.Scanner{NewestVersion: formatVersion}
	scanner.Reset(f, 0)
	s.end = s.first
	var last tear
	for {
		r, err := scanner.Next(fileSize)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", s.path, err)
		}
		last.follow(r, s.end, synced)
		s.end = max(s.end, r.End())
	}
	s.size = min(scanner.Offset(), fileSize) // The file may be shorter than a preamble.
	if last.hidesClaims {
		s.end, s.size = last.position, last.offset
	}
	trailing = fileSize - s.size
	if mode == readOnly {
		return trailing, nil
	}

	// These records are about to count as synced, and the process that wrote them
	// may have been killed before it synced them.
	fileErr := f.Sync()
	dirErr := fsys.SyncDir(filepath.Dir(s.path))
	return trailing, errors.Join(fileErr, dirErr)
}

// tear is a hole in the records of a segment's last sync. A power cut may keep any part of
// those, and nobody was answered for them. If a record behind the hole has claims, the segment
// must end at the hole: they would cover the events in it, which no source would then bring again.
type tear struct {
	offset      int64 // 0 if there is no hole
	position    uint64
	hidesClaims bool
}

// follow is given each intact record, and the end of those before it.
func (t *tear) follow(r record.Record, end, synced uint64) {
	switch {
	case !r.Joined: // All before it was synced, so a hole there is damage.
		*t = tear{}
	case t.offset == 0 && r.Skipped > 0 && end >= synced:
		*t = tear{offset: r.Offset - r.Skipped, position: end}
	}
	if t.offset > 0 && r.Claimed {
		t.hidesClaims = true
	}
}

// cutTrailing follows scan, and removes what comes after the segment's end.
func (s *segment) cutTrailing(fsys disk.FS) error {
	f, err := fsys.OpenFile(s.path, os.O_WRONLY)
	if err != nil {
		return err
	}
	err = f.Truncate(s.size)
	if err == nil {
		err = f.Sync() // Records behind a tear must not come back, since their positions are used again.
	}
	return errors.Join(err, f.Close())
}
