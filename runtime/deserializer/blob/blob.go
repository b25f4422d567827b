package blob

import (
	"io"

	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
)

type format struct{ Config }

// New returns the blob deserializer.
func New(c Config) deserializer.Deserializer { return format{c} }

func (f format) Open(in deserializer.Input) (deserializer.Reader, error) {
	return &reader{in, f.MaxBlobLength}, nil
}

type reader struct {
	deserializer.Input
	max int
}

func (r *reader) Read(b *event.Batch, resume []int64) ([]int64, error) {
	data, last, err := r.Piece(b, r.Offset, r.max)
	if len(data) > 0 {
		r.Offset += int64(len(data))
		b.Add(nil, data)
		resume = append(resume, r.Offset)
	}
	if last {
		return resume, io.EOF
	}
	return resume, err
}
