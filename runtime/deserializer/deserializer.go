// Package deserializer defines what turns a spooled file into events.
package deserializer

import (
	"errors"
	"io"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// PieceSize is about how many bytes one Read should turn into events.
const PieceSize = 256 << 10

// Deserializer is a file format. One goroutine uses it, for one file at a time.
type Deserializer interface {
	// Open starts on a file. The source closes the file.
	Open(in Input) (Reader, error)
}

// Sequential is a Deserializer that reads a file from front to back. It is given
// what a gzip file holds in place of the file. Any other gets every file as it is.
type Sequential interface {
	ReadsInOrder() bool
}

// Input is a file, and where to begin in it.
type Input struct {
	// File is the whole file, so that a format can read its header when it resumes.
	File *io.SectionReader
	Path string // for messages
	// Offset is 0, or one that a Reader of this format or Flume's once returned.
	Offset int64

	// The source's settings for formats that are text.
	Charset charset.Charset
	Policy  charset.Policy
	// MaxLineLength, unless it is 0, replaces the format's own limit.
	MaxLineLength int

	Env *component.Env // the source's
}

// Reader yields the events of one file.
type Reader interface {
	// Read adds the next events to b, which is empty. For each it appends to
	// resume the offset from which to go on once that event is delivered. A format
	// that cannot resume at every event gives an earlier offset, such as the start
	// of the block.
	//
	// The error is io.EOF at the end of the file, with or after the last events.
	// With any other error, which should say where in the file it arose, the
	// events are put all the same, and the file is left to be tried again later.
	Read(b *event.Batch, resume []int64) ([]int64, error)
}

// Piece reads up to n bytes at offset into the batch's memory. It also reports
// whether they reach the end of the file.
func (in *Input) Piece(b *event.Batch, offset int64, n int) (data []byte, last bool, err error) {
	left := max(in.File.Size()-offset, 0)
	n = int(min(int64(n), left))
	b.Spare(n)
	data = b.Use(n)
	if got, err := in.File.ReadAt(data, offset); got < n {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF // The file has shrunk.
		}
		return nil, false, err
	}
	return data, int64(n) == left, nil
}
