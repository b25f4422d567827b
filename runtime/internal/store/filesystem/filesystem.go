// Package filesystem defines the places that sinks write files to, and is the local one.
package filesystem

import (
	"context"
	"errors"
	"strings"
)

// Errors that callers tell apart, beside fs.ErrExist and fs.ErrNotExist.
var (
	// ErrBadName says that no file can ever have this name.
	ErrBadName = errors.New("not a valid name")
	// ErrUncertain says that a call failed, and may have had its effect all the same.
	ErrUncertain = errors.New("no answer")
	// ErrForeign says that the name belongs to another kind of file system.
	ErrForeign = errors.New("it is not on this sink's file system")
)

// FS is a file system. It is safe for concurrent use, and each call limits its
// own time. No call replaces a file: where one is in the way, the error is fs.ErrExist.
type FS interface {
	// Resolve returns the name that the other methods take for a path, which has no
	// scheme or server. The name means the same at the next start.
	Resolve(path string) (string, error)
	// Owner names this writer to the file system.
	Owner() string
	// LocalPath returns where on this host's disk a file is that Create gave as a LocalFile.
	LocalPath(name string) string
	// Confined reports whether other folders may well work despite an error.
	Confined(err error) bool

	// Probe fails unless files could be made in a folder. It leaves nothing behind.
	Probe(ctx context.Context, folder string) error

	// Create makes a file and its folders.
	Create(ctx context.Context, name string) (File, error)
	// Rename gives a closed file its last name, which may be the one that it has.
	Rename(ctx context.Context, from, to string) error

	// Recover closes a file whose writer is gone, and returns its size. The error
	// is fs.ErrNotExist if the file is gone too, or is not the one claimed.
	Recover(ctx context.Context, c Claim) (size int64, err error)
	// Truncate shortens a closed file.
	Truncate(ctx context.Context, name string, size int64) error
	// Append adds to a closed file.
	Append(ctx context.Context, name string, p []byte) error
	Remove(ctx context.Context, name string) error

	// Close ends the connections.
	Close()
}

// Copier is an FS whose Truncate may fail with errors.ErrUnsupported, as that of Hadoop 2.6 does.
type Copier interface {
	// CopyStart makes a closed file of the first size bytes of another, and a trailer.
	// It replaces what an earlier try has left.
	CopyStart(ctx context.Context, from, to string, size int64, trailer string) error
}

// Claim tells a writer's own file from another of the same name.
type Claim struct {
	Name  string
	Owner string
	// ID is 0 if Create never answered. The file is then empty, if it was made at all.
	ID uint64
}

// File is being written. After an error only Abort may be called.
type File interface {
	ID() uint64
	// Write sends p on its way, and does not keep it.
	Write(ctx context.Context, p []byte) error
	// Flush returns once all that was written would survive the death of this process.
	Flush(ctx context.Context) error
	Close(ctx context.Context) error
	// Abort lets go of the file, and leaves it to Recover.
	Abort()
}

// LocalFile is a File on this host's disk.
type LocalFile interface {
	File
	// Sync makes all that was flushed survive a power cut, and the file's name too.
	// It may run beside Write and Flush.
	Sync() error
}

// URL is a location as Hadoop reads it, with no percent-encoding.
type URL struct {
	Scheme    string // in lower case
	Authority string
	Path      string
}

// ParseURL takes a location apart. A letter alone before a colon is a drive, not a scheme.
func ParseURL(text string) (u URL) {
	if scheme, rest, ok := strings.Cut(text, ":"); ok && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\%$`) {
		u.Scheme, text = strings.ToLower(scheme), rest
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		u.Authority, _, _ = strings.Cut(rest, "/")
		text = rest[len(u.Authority):]
	}
	if u.Path = text; text == "" && u.Authority != "" {
		u.Path = "/"
	}
	return u
}
