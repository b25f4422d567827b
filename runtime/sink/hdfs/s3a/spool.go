package s3a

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

// spoolFolder holds each in-use file's bytes, under the SHA-256 of its name.
const spoolFolder = "spool-1"

// spool is the files that wait for their upload. Each stays encrypted or plain as it was begun.
type spool struct {
	dir    string
	local  filesystem.Local
	cipher channel.Cipher // or nil
}

// LocalPath returns where a plain file is.
func (s *spool) LocalPath(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

// find returns where a file is, or where a plain one would be.
func (s *spool) find(name string) (path string, sealed bool) {
	path = s.LocalPath(name)
	if _, err := os.Lstat(path + sealedSuffix); errors.Is(err, fs.ErrNotExist) {
		return path, false
	}
	return path + sealedSuffix, true
}

func (s *spool) create(ctx context.Context, name string) (filesystem.File, error) {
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

// spooled is a file that is open for reading.
type spooled struct {
	content *io.SectionReader
	file    *os.File
}

func (f spooled) close() { _ = f.file.Close() } // It was only read.

func (s *spool) open(name string) (spooled, error) {
	path, sealed := s.find(name)
	if sealed {
		f, err := openSealed(path, s.cipher)
		if err != nil {
			return spooled{}, err
		}
		return spooled{io.NewSectionReader(f, 0, f.end().written), f.file}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return spooled{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return spooled{}, errors.Join(err, file.Close())
	}
	return spooled{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// Truncate cuts an encrypted file after the last whole write within size.
func (s *spool) Truncate(ctx context.Context, name string, size int64) error {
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

func (s *spool) Append(ctx context.Context, name string, p []byte) error {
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

func (s *spool) remove(ctx context.Context, name string) error {
	path, _ := s.find(name)
	return s.local.Remove(ctx, path)
}
