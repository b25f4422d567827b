package spooldir

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// contents returns what the deserializer is to read: a file of this size, or what
// it holds if it is in gzip's format. Offsets and sums are then of the latter.
func (s *spooler) contents(ctx context.Context, file *os.File, size int64) (*io.SectionReader, error) {
	whole := io.NewSectionReader(file, 0, size)
	sequential, ok := s.config.Deserializer.(deserializer.Sequential)
	if !ok || !sequential.ReadsInOrder() {
		return whole, nil
	}
	format, err := packed.FormatOf(whole)
	if err != nil || format == packed.Plain {
		return whole, err
	}
	if format != packed.Gzip {
		return nil, fmt.Errorf("it is compressed with %s, and only gzip can be read", format)
	}
	textSize, err := packed.Measure(ctx, whole)
	if err != nil {
		return nil, fmt.Errorf("it is a damaged or unfinished gzip file: %w", err)
	}
	return io.NewSectionReader(packed.NewText(whole), 0, textSize), nil
}
