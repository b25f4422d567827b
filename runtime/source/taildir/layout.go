package taildir

import (
	"context"
	"log/slog"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// layout is how a file holds its lines, as its last turn found.
type layout struct {
	// format is that of the file's own bytes.
	format   packed.Format
	encoding encoding
	// sized is set while the file ends in space that has not been written yet.
	sized *sizedFile
	// unzipped is set once a gzip file has been measured.
	unzipped *unzipped
}

// unzipped is the measure of one version of a gzip file.
type unzipped struct {
	fileSize, textSize int64
	complete           bool
}

// isArchive reports whether the file is compressed, and holds nothing that is wanted.
func (f *file) isArchive() bool { return f.layout.format != packed.Plain && !f.unzip }

// isCompressed reports whether the last turn, or a saved position, says that the file is.
func (f *file) isCompressed() bool {
	return f.layout.format != packed.Plain || f.unzip || f.unzippedAt != 0
}

// isUnzipped reports whether the file is a whole gzip file that has been read and closed.
func (f *file) isUnzipped() bool {
	unzipped := f.layout.unzipped
	return unzipped != nil && unzipped.complete && f.read.offset >= unzipped.textSize && f.handle == nil
}

// end returns the offset up to which the file has lines.
func (f *file) end() int64 {
	switch {
	case f.layout.unzipped != nil:
		return f.layout.unzipped.textSize
	case f.unzip:
		return max(f.extent, f.read.offset)
	case f.isArchive():
		return 0
	case f.layout.sized != nil:
		return min(f.layout.sized.filled, f.size)
	}
	return f.size - f.size%f.layout.encoding.unit()
}

// sniff learns from the top of a file whether it is compressed, and its encoding.
func (t *tailer) sniff(f *file) error {
	h := f.handle
	format, err := packed.FormatOf(h.file)
	if err != nil {
		return err
	}
	f.layout.format = format
	h.text = h.file
	if format == packed.Gzip {
		h.text = packed.NewText(h.file)
	}
	if f.isArchive() {
		return nil
	}
	top, err := t.top(h.text, charset.MaxCharLen)
	f.layout.encoding = encodingOf(top)
	return err
}

// measure brings the file's end up to date. It may free the lock meanwhile.
func (t *tailer) measure(ctx context.Context, f *file) error {
	switch {
	case f.unzip:
		return t.measureGzip(ctx, f)
	case f.isArchive():
		return nil
	}
	return t.measureFilled(f)
}

func (t *tailer) measureGzip(ctx context.Context, f *file) error {
	if last := f.layout.unzipped; last != nil && last.fileSize == f.size {
		return nil
	}
	handle, fileSize := f.handle, f.size
	t.mu.Unlock()
	textSize, damage := packed.Measure(ctx, handle.file)
	t.mu.Lock()
	if ctx.Err() != nil || f.handle != handle {
		return errChanged
	}
	f.layout.unzipped = &unzipped{fileSize: fileSize, textSize: textSize, complete: damage == nil}
	if damage != nil && time.Since(time.Unix(0, f.modified)) > strayWait {
		t.failures.Add(1)
		t.env.Warn("a gzip file is damaged or unfinished, and is read up to there", slog.String("file", f.location), component.Err(damage))
	}
	return nil
}
