// Package disk is the seam between stored state and the file system, so that
// tests can fail any operation and forget what was not synced.
//
// A file survives a power cut only if three things are synced: its bytes, its name in
// its folder, and that folder's name in its parent. MkdirAll and WriteFile see to that.
package disk

import "io"

// FS is a file system. What it makes is private to the user.
type FS interface {
	OpenFile(path string, flag int) (File, error)
	Mkdir(path string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	Remove(path string) error
	Rename(from, to string) error
	// SyncDir makes the folder's entries survive a power cut.
	SyncDir(dir string) error
	// Free returns the bytes that may still be written under dir.
	Free(dir string) (int64, error)
	// Lock takes a file's lock without waiting. It fails with lock.ErrHeld if another has it.
	Lock(path string) (io.Closer, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}
