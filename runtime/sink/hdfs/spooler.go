package hdfs

import (
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
)

// Spooler is a FileType whose files cannot be read until they are closed. Its Layout
// is that of a spool on this host, from which the real file is made at the end.
type Spooler interface {
	// Spool returns a file system that keeps in-use files on this host, and whose
	// Rename delivers one to the destination. Its Close closes that too.
	Spool(env sink.Env, root filesystem.URL, destination filesystem.FS) (filesystem.FS, error)
}

func (s *hdfsSink) openFileSystem(env sink.Env) (filesystem.FS, error) {
	destination, err := s.config.FileSystem.Open(env, s.naming.root, s.callTimeout())
	if err != nil {
		return nil, err
	}
	spooler, spools := s.config.FileType.(Spooler)
	if !spools {
		return destination, nil
	}
	spooled, err := spooler.Spool(env, s.naming.root, destination)
	if err != nil {
		destination.Close()
	}
	return spooled, err
}
