package taildir

import (
	"bytes"
	"context"
	"hash/crc32"
	"strconv"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/source"
)

// pieceSize is how much is read and put at once.
const pieceSize = 512 << 10

// readPiece puts up to limit events from the next piece of a file of the given
// size, and returns how many. An unfinished line is not kept but read again, so
// that a file costs no memory between turns.
func (t *tailer) readPiece(ctx context.Context, f *file, size int64, flush flush, limit int) (int, error) {
	t.chooseStream(f)
	size, endsAtHeld := f.nextHeld(size)
	if endsAtHeld {
		flush = flushAll
	}
	t.logFirstRead(f)
	start := f.read
	overlap := start.overlap()
	from := start.offset - int64(overlap)
	end := min(size, from+min(pieceSize, window*int64(1+limit)))
	unfinished := f.seen - start.offset
	if unfinished > (end-start.offset)/2 {
		end = min(size, f.seen+pieceSize)
	}
	if end < size {
		flush = flushNothing
	}
	// Find the end of a long line before reading all of it once more. In a gzip
	// file, going back after that would cost more than it saves.
	isLong := unfinished >= pieceSize/2 && end-start.offset <= int64(t.cutter.max)
	if isLong && flush == flushNothing && !f.unzip {
		more, err := t.peek(f.handle.text, f.seen, int(end-f.seen))
		if err != nil {
			return 0, err
		}
		if bytes.IndexByte(more, '\n') < 0 {
			f.seen = end
			return 0, nil
		}
	}

	b := t.out.NewBatch()
	defer b.Release()
	b.Spare(int(end - from))
	data := b.Use(int(end - from))
	if _, err := f.handle.text.ReadAt(data, from); err != nil {
		return 0, err
	}
	// The same read shows whether the file has been cut and has grown back.
	if crc32.ChecksumIEEE(data[:overlap]) != start.tail {
		return 0, errChanged
	}
	if err := t.checkHeld(f); err != nil {
		return 0, err
	}

	encoding := f.layout.encoding
	unit := encoding.unit()
	lead := min(encoding.lead(start.offset), len(data)-overlap)
	text := data[overlap+lead:]
	padding := paddingAt(data, overlap+lead, int(unit))
	if padding > 0 || len(text) == 0 && flush == flushAll {
		t.padding.Add(int64(padding))
		t.advance(f, start.after(data, lead+padding))
		return 0, nil
	}
	hole := indexHole(text)
	if hole >= 0 {
		text = text[:roundUp(int64(hole), unit)]
		flush = flushAll
	}

	ends := t.cutText(b, f, text, flush, limit)
	if len(ends) == 0 {
		f.seen = end
		return 0, nil
	}
	if t.config.ByteOffsetHeader {
		addOffsets(b, start.offset+int64(lead), ends)
	}
	t.addRun(b, f, data, lead, ends)
	receipt, err := t.put(ctx, b, len(data))
	if receipt.Events > 0 {
		t.lastMark = receipt.Mark
		t.advance(f, start.after(data, lead+ends[receipt.Events-1]))
		f.noteReached()
	}
	f.seen = f.read.offset
	if err != nil {
		return 0, putError{err}
	}
	if len(ends) < limit && hole < 0 {
		f.seen = end
	}
	return len(ends), nil
}

// cutText adds to b the events in some bytes of a file, and returns the offset
// in those bytes after each.
func (t *tailer) cutText(b *event.Batch, f *file, text []byte, flush flush, limit int) []int {
	encoding := f.layout.encoding
	if encoding.width == 0 {
		ends := t.cutter.cut(b, f.headers, text, flush, limit)
		t.trimPadding(b.Events)
		return ends
	}
	t.scratch = encoding.appendUTF8(t.scratch[:0], text, flush == flushAll)
	decoded := b.Copy(t.scratch)
	ends := t.cutter.cut(b, f.headers, decoded, flush, limit)
	t.trimPadding(b.Events)
	var inDecoded, inFile int
	for i, end := range ends {
		inFile += encoding.sizeOf(decoded[inDecoded:end])
		inDecoded = end
		ends[i] = inFile
	}
	return ends
}

// put leaves the caller its reference to b, and frees the lock meanwhile.
func (t *tailer) put(ctx context.Context, b *event.Batch, size int) (source.Receipt, error) {
	b.Retain()
	gather.Of(t.out).ExpectMore(t.queue.Len() > 0)
	t.mu.Unlock()
	defer t.mu.Lock()
	receipt, err := t.out.Put(ctx, b)
	t.pacer.After(ctx, t.out, receipt.Mark, size)
	return receipt, err
}

// addOffsets sets the byteoffset header of events that follow base and end at ends.
func addOffsets(b *event.Batch, base int64, ends []int) {
	var digits [20]byte
	offset := base
	for i := range b.Events {
		e := &b.Events[i]
		value := b.Copy(strconv.AppendInt(digits[:0], offset, 10))
		e.Headers = event.Set(append(b.NewHeaders(len(e.Headers)+1), e.Headers...), "byteoffset", value)
		offset = base + int64(ends[i])
	}
}
