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
	// The name has the first position, and a count that orders two with the same.
	segmentName = "flumec-%016x-%x.log"
	// Positions further apart than this belong to journals that began separately.
	separate = 1 << 32
)

// segment is one file of records.
type segment struct {
	path       string
	first, end uint64 // positions; end is guarded by the journal's mutex
	serial     uint64
	size       int64 // of what may be read, or -1 for the whole file; guarded likewise
}

func listSegments(fsys disk.FS, dir string) (found []*segment, err error) {
	names, err := fsys.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		s := &segment{path: filepath.Join(dir, name), size: -1}
		if _, err := fmt.Sscanf(name, segmentName, &s.first, &s.serial); err == nil && name == fmt.Sprintf(segmentName, s.first, s.serial) {
			found = append(found, s)
		}
	}
	return found, err
}

// order sorts segments, and drops copies of one that lie in several folders.
func order(segments []*segment) []*segment {
	compare := func(a, b *segment) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.serial, b.serial)) }
	slices.SortStableFunc(segments, compare)
	return slices.CompactFunc(segments, func(a, b *segment) bool { return compare(a, b) == 0 })
}

// scan finds where a segment's last intact record ends, and returns how many
// bytes follow that. With sync set it makes sure that the records are on the
// disk: the process that wrote them may have died first.
func (s *segment) scan(fsys disk.FS, sync bool) (tail int64, err error) {
	flag := os.O_RDONLY
	if sync {
		flag = os.O_RDWR
	}
	f, err := fsys.OpenFile(s.path, flag)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil {
		return 0, err
	}
	var scanner record.Scanner
	scanner.Reset(f, 0)
	for s.end = s.first; err == nil; {
		var r record.Record
		if r, err = scanner.Next(size); err == nil {
			s.end = max(s.end, r.End())
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("%s: %w", s.path, err)
	}
	if s.size = min(scanner.Offset(), size); sync {
		return size - s.size, errors.Join(f.Sync(), fsys.SyncDir(filepath.Dir(s.path)))
	}
	return size - s.size, nil
}

func (s *segment) cut(fsys disk.FS) error {
	f, err := fsys.OpenFile(s.path, os.O_WRONLY)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(s.size), f.Close())
}
