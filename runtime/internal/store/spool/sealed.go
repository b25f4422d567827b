package spool

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// Behind an encrypted channel, a spooled file has this suffix, and a frame for each write:
//
//	4 bytes   the CRC-32C of the rest of the frame, big-endian like the next two
//	4 bytes   the size of the write
//	4 bytes   n
//	n bytes   the write, sealed by the channel's cipher
//
// The checksum tells a frame that a crash has torn, which ends the file, from one whose
// key is missing, which must be kept. All sizes outside this file count the bytes written.
const (
	sealedSuffix = ".sealed-1"
	frameHeader  = 12
)

func frameChecksum(frame []byte) uint32 {
	return crc32.Checksum(frame[4:], crc32.MakeTable(crc32.Castagnoli))
}

func appendFrame(dst, p []byte, cipher channel.Cipher) []byte {
	start := len(dst)
	dst = cipher.Seal(append(dst, make([]byte, frameHeader)...), p)
	frame := dst[start:]
	binary.BigEndian.PutUint32(frame[4:], uint32(len(p)))
	binary.BigEndian.PutUint32(frame[8:], uint32(len(frame)-frameHeader))
	binary.BigEndian.PutUint32(frame, frameChecksum(frame))
	return dst
}

// sealingFile is no filesystem.LocalFile, since the journal would note how one of those begins.
type sealingFile struct {
	filesystem.File
	cipher channel.Cipher
}

func (f sealingFile) Write(ctx context.Context, p []byte) error {
	frame := scratch.Get()
	defer frame.Release()
	frame.B = appendFrame(frame.B, p, f.cipher)
	return f.File.Write(ctx, frame.B)
}

// border is where a frame begins or ends.
type border struct{ written, stored int64 }

// sealedFile reads the whole frames of a file. It is safe for concurrent use.
type sealedFile struct {
	file    *os.File
	cipher  channel.Cipher
	borders []border // The first is zero.

	mu     sync.Mutex
	loaded int // the number of the frame in plain, or -1
	plain  []byte
	sealed []byte
}

func openSealed(path string, cipher channel.Cipher) (*sealedFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &sealedFile{file: file, cipher: cipher, borders: []border{{}}, loaded: -1}
	if err := f.findBorders(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f *sealedFile) findBorders() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	in := bufio.NewReader(f.file)
	var frame []byte
	for at := f.end(); info.Size()-at.stored >= frameHeader; at = f.end() {
		header, err := in.Peek(frameHeader)
		if err != nil {
			return err
		}
		size := frameHeader + int64(binary.BigEndian.Uint32(header[8:]))
		if size > info.Size()-at.stored {
			break
		}
		frame = slices.Grow(frame[:0], int(size))[:size]
		if _, err := io.ReadFull(in, frame); err != nil {
			return err
		}
		if frameChecksum(frame) != binary.BigEndian.Uint32(frame) {
			break
		}
		f.borders = append(f.borders, border{at.written + int64(binary.BigEndian.Uint32(frame[4:])), at.stored + size})
	}
	return nil
}

func (f *sealedFile) end() border { return f.borders[len(f.borders)-1] }

// frameAt returns the number of the last border at or before an offset.
func (f *sealedFile) frameAt(offset int64) int {
	after, _ := slices.BinarySearchFunc(f.borders, offset+1, func(b border, target int64) int { return cmp.Compare(b.written, target) })
	return after - 1
}

func (f *sealedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.end().written {
			return n, io.EOF
		}
		i := f.frameAt(at)
		if err := f.load(i); err != nil {
			return n, err
		}
		n += copy(p[n:], f.plain[at-f.borders[i].written:])
	}
	return n, nil
}

func (f *sealedFile) load(i int) error {
	if f.loaded == i {
		return nil
	}
	if f.cipher == nil {
		return fmt.Errorf("%s is encrypted, and the sink's channel no longer is", f.file.Name())
	}
	f.loaded = -1
	from, to := f.borders[i], f.borders[i+1]
	size := to.stored - from.stored - frameHeader
	f.sealed = slices.Grow(f.sealed[:0], int(size))[:size]
	if _, err := f.file.ReadAt(f.sealed, from.stored+frameHeader); err != nil {
		return err
	}
	plain, err := f.cipher.Unseal(f.plain[:0], f.sealed)
	if err != nil {
		return fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	if int64(len(plain)) != to.written-from.written {
		return fmt.Errorf("%s has been altered", f.file.Name())
	}
	f.plain = plain
	f.loaded = i
	return nil
}
