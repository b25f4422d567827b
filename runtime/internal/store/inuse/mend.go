package inuse

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

const readSize = 256 << 10

// ErrChanged says that a file does not hold what was written to it, in a way that
// no crash explains. Nobody knows then where it could be cut.
var ErrChanged = errors.New("it does not hold what was written to it")

// Mend cuts a half-written end from the file at path, adds the trailer, syncs it,
// and returns its size. A file with no whole write becomes empty, and one that
// needs nothing is not changed. It may be repeated after a failure at any step.
// The entry must be Mendable, and its file must have no writer.
func (e *Entry) Mend(path string) (size int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err = localfile.Size(file)
	if err != nil {
		return 0, err
	}
	end, err := e.findEnd(file, size)
	if err != nil {
		return 0, err
	}
	trailer := e.Trailer
	if end == 0 {
		trailer = ""
	}
	if err := endWith(file, size, end, trailer); err != nil {
		return 0, err
	}
	// After a kill, even a whole file may be only in memory.
	return end + int64(len(trailer)), localfile.SyncIfAble(file)
}

// endWith makes the trailer all that follows end.
func endWith(file *os.File, size, end int64, trailer string) error {
	if size == end+int64(len(trailer)) {
		tail, err := readAt(file, end, len(trailer))
		if err != nil || string(tail) == trailer {
			return err
		}
	}
	if err := file.Truncate(end); err != nil {
		return err
	}
	_, err := file.WriteAt([]byte(trailer), end)
	return err
}

// findEnd returns how much of a file is to be kept.
func (e *Entry) findEnd(file io.ReaderAt, size int64) (int64, error) {
	c := e.content
	sameHead, err := mayHold(file, size, 0, c.head)
	if err != nil {
		return 0, err
	}
	sameTerminator, err := mayHold(file, size, c.firstTerminator, c.terminator)
	if err != nil {
		return 0, err
	}
	if !sameHead || !sameTerminator || size < c.synced.size {
		return 0, ErrChanged
	}

	var end int64
	if e.summed() {
		end, err = c.lastMatchingSum(file, size)
	} else {
		end, err = c.lastTerminator(file, size)
	}
	// Nothing after Flushed was committed unless the file reached Sent.
	if e.Flushed < end && end < e.Sent {
		end = e.Flushed
	}
	return end, err
}

// mayHold reports whether a file has want at an offset, or what a crash may leave
// of it: its start, and then NULs or nothing.
func mayHold(file io.ReaderAt, size, offset int64, want string) (bool, error) {
	if offset >= size {
		return true, nil
	}
	got, err := readAt(file, offset, int(min(size-offset, int64(len(want)))))
	return strings.HasPrefix(want, string(bytes.TrimRight(got, "\x00"))), err
}

// lastTerminator returns the offset after the file's last terminator, or 0.
func (c *content) lastTerminator(file io.ReaderAt, size int64) (int64, error) {
	// Reads overlap, since a terminator may lie across the border of two.
	buffer := make([]byte, readSize+len(c.terminator))
	for end := size; end > 0; end -= readSize {
		start := max(0, end-int64(len(buffer)))
		data := buffer[:end-start]
		if _, err := file.ReadAt(data, start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndex(data, []byte(c.terminator)); i >= 0 {
			return start + int64(i+len(c.terminator)), nil
		}
	}
	return 0, nil
}

// lastMatchingSum returns the longest prefix that the file is known to hold whole.
// It reads only what was not synced.
func (c *content) lastMatchingSum(file io.ReaderAt, size int64) (int64, error) {
	sums := slices.Clone(c.sums)
	// Each use of slices.SortFunc on a struct would add 20 kB to every agent.
	sort.Slice(sums, func(i, j int) bool { return sums[i].size < sums[j].size })
	buffer := make([]byte, readSize)
	good := c.synced
	for _, want := range sums {
		if want.size <= good.size || want.size > size {
			continue
		}
		got := good
		for got.size < want.size {
			data := buffer[:min(readSize, want.size-got.size)]
			if _, err := file.ReadAt(data, got.size); err != nil {
				return 0, err
			}
			got = prefix{size: got.size + int64(len(data)), checksum: checksum(got.checksum, data)}
		}
		if got != want {
			break
		}
		good = got
	}
	return good.size, nil
}

func readAt(file io.ReaderAt, offset int64, n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := file.ReadAt(data, offset)
	return data, err
}
