// Package spool keeps files on this host until a sink can deliver them whole.
package spool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// Spool is a folder that has each file under the SHA-256 of its name. A file stays
// encrypted or plain as it was begun.
type Spool struct {
	dir    string
	local  filesystem.Local
	cipher channel.Cipher // or nil
}

// New returns the spool in a folder. Its files are sealed unless cipher is nil, and
// sync is that of filesystem.NewLocal.
func New(dir string, cipher channel.Cipher, sync bool) Spool {
	// A sealed file has no Sync to call later.
	local := filesystem.NewLocal(sync || cipher != nil)
	local.Private = true
	return Spool{dir: dir, local: local, cipher: cipher}
}

// LocalPath returns where a plain file is.
func (s *Spool) LocalPath(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

// find returns where a file is, or where a plain one would be.
func (s *Spool) find(name string) (path string, sealed bool) {
	path = s.LocalPath(name)
	if _, err := os.Lstat(path + sealedSuffix); errors.Is(err, fs.ErrNotExist) {
		return path, false
	}
	return path + sealedSuffix, true
}

// Create makes a file, unless the name is taken.
func (s *Spool) Create(ctx context.Context, name string) (filesystem.File, error) {
	path, _ := s.find(name)
	if _, err := os.Lstat(path); err == nil {
		return nil, fs.ErrExist
	}
	if s.cipher == nil {
		return s.local.Create(ctx, path)
	}
	file, err := s.local.Create(ctx, s.LocalPath(name)+sealedSuffix)
	if err != nil {
		return nil, err
	}
	return sealingFile{file, s.cipher}, nil
}

// Reader is a file that is open for reading.
type Reader struct {
	Content *io.SectionReader // what was written
	File    *os.File          // what is stored
}

// Close lets go of the file.
func (f Reader) Close() { _ = f.File.Close() } // It was only read.

// Open opens a file that has no writer.
func (s *Spool) Open(name string) (Reader, error) {
	path, sealed := s.find(name)
	if sealed {
		f, err := openSealed(path, s.cipher)
		if err != nil {
			return Reader{}, err
		}
		return Reader{io.NewSectionReader(f, 0, f.end().written), f.file}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Reader{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return Reader{}, errors.Join(err, file.Close())
	}
	return Reader{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// Truncate cuts an encrypted file after the last whole write within size.
func (s *Spool) Truncate(ctx context.Context, name string, size int64) error {
	path, sealed := s.find(name)
	if sealed {
		f, err := openSealed(path, s.cipher)
		if err != nil {
			return err
		}
		_ = f.file.Close() // It was only read.
		size = f.borders[f.frameAt(size)].stored
	}
	return s.local.Truncate(ctx, path, size)
}

// Append adds to a file that has no writer.
func (s *Spool) Append(ctx context.Context, name string, p []byte) error {
	path, sealed := s.find(name)
	if !sealed {
		return s.local.Append(ctx, path, p)
	}
	if s.cipher == nil {
		return fmt.Errorf("%s is encrypted, and the sink's channel no longer is", path)
	}
	// A torn frame would hide the new one.
	if err := s.Truncate(ctx, name, math.MaxInt64-1); err != nil {
		return err
	}
	return s.local.Append(ctx, path, appendFrame(nil, p, s.cipher))
}

// Remove deletes a file.
func (s *Spool) Remove(ctx context.Context, name string) error {
	path, _ := s.find(name)
	return s.local.Remove(ctx, path)
}
