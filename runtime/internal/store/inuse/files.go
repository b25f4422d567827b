package inuse

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// maxSyncs is how many files one Sync waits for at once. A file system serves
// syncs that come together with one write of its log.
const maxSyncs = 16

// Files is the files that a sink has open. It is safe for concurrent use.
type Files struct {
	journal *Journal

	mu      sync.Mutex
	local   map[*File]bool
	failure error // the first since the last Sync
}

// NewFiles returns an empty set, whose files are listed in j.
func NewFiles(j *Journal) *Files { return &Files{journal: j, local: map[*File]bool{}} }

// Begin follows a file that has been made, and whose entry has been added to the
// journal. For a remote file, local is nil. Even with an error it returns the
// file, which must then be abandoned.
func (s *Files) Begin(e *Entry, id uint64, local *Local) (*File, error) {
	f := &File{Entry: e, files: s}
	if local == nil {
		return f, s.journal.markCreated(e, id, nil)
	}
	f.syncFile = local.Sync
	err := s.journal.markCreated(e, id, local.content())

	s.mu.Lock()
	defer s.mu.Unlock()
	s.local[f] = true
	return f, err
}

// remove takes a file's last error at the same time, so that a Sync sees one or the other.
func (s *Files) remove(f *File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.local, f)
	s.failure = cmp.Or(s.failure, err)
}

// Fail has the next Sync return err, unless that is nil.
func (s *Files) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = cmp.Or(s.failure, err)
}

// Sync does the work of sink.Syncer. It syncs the files, and then the journal, which
// by then says how far they are synced. It also fails if the last sync of a
// file that was released since the call before has failed.
func (s *Files) Sync() error {
	s.mu.Lock()
	files := slices.Collect(maps.Keys(s.local))
	s.mu.Unlock()

	var group sync.WaitGroup
	workers := min(len(files), maxSyncs)
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(files); i += workers {
				err := files[i].syncIfNeeded()
				s.Fail(err)
			}
		})
	}
	group.Wait()
	err := s.journal.syncSizes()
	s.Fail(err)

	s.mu.Lock()
	defer s.mu.Unlock()
	failure := s.failure
	s.failure = nil
	return failure
}
