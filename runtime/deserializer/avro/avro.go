package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/avroschema"
)

const (
	magic      = "Obj\x01"
	markerSize = 16
	maxEvents  = 4096 // in one Read
)

type format struct{ Config }

// New returns the avro deserializer.
func New(c Config) deserializer.Deserializer { return format{c} }

// ReadsInOrder implements deserializer.Sequential.
func (format) ReadsInOrder() bool { return true }

// reader's offsets are those of sync markers, as Flume's are.
type reader struct {
	file *io.SectionReader
	in   *bufio.Reader

	schema  *avroschema.Schema
	decode  decoder
	marker  [markerSize]byte
	headers []event.Header

	packed, plain []byte
	rest          []byte // of plain
	left          int64  // the records in rest
	before, after int64  // the markers around the block; before is 0 for a file's first
	top           int64  // the marker that ends the header
}

func (f format) Open(in deserializer.Input) (deserializer.Reader, error) {
	r := &reader{file: io.NewSectionReader(in.File, 0, in.File.Size())}
	r.in = bufio.NewReader(r.file)
	if r.file.Size() == 0 {
		return r, nil
	}
	if err := r.readHeader(); err != nil {
		return nil, fmt.Errorf("not an Avro container file: %w", cutShort(err))
	}
	r.headers = []event.Header{{Name: "flume.avro.schema.hash", Value: hex.AppendEncode(nil, r.schema.Fingerprint())}}
	if f.SchemaType == "LITERAL" {
		r.headers[0] = event.Header{Name: "flume.avro.schema.literal", Value: []byte(r.schema.JSON)}
	}
	r.top = r.position() - markerSize
	if in.Offset > 0 {
		if _, err := r.file.Seek(in.Offset, io.SeekStart); err != nil {
			return nil, err
		}
		r.in.Reset(r.file)
		if err := r.readMarker(); err != nil {
			return nil, fmt.Errorf("resuming at byte %d: %w", in.Offset, cutShort(err))
		}
	}
	r.after = r.position() - markerSize
	return r, nil
}

func (r *reader) position() int64 {
	at, _ := r.file.Seek(0, io.SeekCurrent) // This cannot fail.
	return at - int64(r.in.Buffered())
}

// cutShort keeps an end within the file from looking like the end of the file.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *reader) readHeader() error {
	if start, _ := r.in.Peek(len(magic)); string(start) != magic {
		return fmt.Errorf("it begins with %q", start)
	}
	_, _ = r.in.Discard(len(magic)) // They are buffered.
	var schema, codec string
	for {
		count, err := binary.ReadVarint(r.in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(r.in)
		}
		if err != nil {
			return err
		}
		if count == 0 {
			break
		}
		for range count {
			if r.plain, err = r.readBytes(r.plain); err != nil {
				return err
			}
			if r.packed, err = r.readBytes(r.packed); err != nil {
				return err
			}
			switch string(r.plain) {
			case "avro.schema":
				schema = string(r.packed)
			case "avro.codec":
				codec = string(r.packed)
			}
		}
	}
	if r.decode = decoders[cmp.Or(codec, "null")]; r.decode == nil {
		return fmt.Errorf("it has the unknown codec %.40q", codec)
	}
	_, err := io.ReadFull(r.in, r.marker[:])
	if err == nil {
		r.schema, err = avroschema.Parse([]byte(schema))
	}
	return err
}

func (r *reader) readBytes(spare []byte) ([]byte, error) {
	n, err := binary.ReadVarint(r.in)
	switch {
	case err != nil:
		return nil, err
	case n < 0 || n > r.file.Size()-r.position():
		return nil, io.ErrUnexpectedEOF
	case n > maxBlock:
		return nil, errTooLarge
	}
	spare = slices.Grow(spare[:0], int(n))[:n]
	_, err = io.ReadFull(r.in, spare)
	return spare, err
}

func (r *reader) readMarker() error {
	var marker [markerSize]byte
	_, err := io.ReadFull(r.in, marker[:])
	if err == nil && !bytes.Equal(marker[:], r.marker[:]) {
		err = errors.New("the sync marker is missing")
	}
	return err
}

// readBlock checks a whole block, so that no event comes from a damaged one.
func (r *reader) readBlock() error {
	count, err := binary.ReadVarint(r.in)
	if err != nil {
		return err
	}
	if r.packed, err = r.readBytes(r.packed); err != nil {
		return err
	}
	if err := r.readMarker(); err != nil {
		return err
	}
	if r.plain, err = r.decode(r.plain, r.packed); err != nil {
		return err
	}
	rest, ok := r.plain, count >= 0 && count <= max(int64(len(r.plain)), 1<<20)
	for i := int64(0); ok && i < count; i++ {
		_, rest, ok = r.schema.Cut(rest)
	}
	if !ok || len(rest) > 0 {
		return fmt.Errorf("it does not hold %d records of the file's schema", count)
	}
	r.rest, r.left = r.plain, count
	r.before, r.after = r.after, r.position()-markerSize
	if r.before == r.top {
		// Only a block's last record moves the offset, so records count alike from any start.
		r.before = 0
	}
	return nil
}

func (r *reader) Read(b *event.Batch, resume []int64) ([]int64, error) {
	for size := 0; size < deserializer.PieceSize && len(b.Events) < maxEvents; {
		if r.left == 0 {
			if r.position() == r.file.Size() {
				return resume, io.EOF
			}
			if err := r.readBlock(); err != nil {
				return resume, fmt.Errorf("the Avro block at byte %d: %w", r.after+markerSize, cutShort(err))
			}
			continue
		}
		var datum []byte
		datum, r.rest, _ = r.schema.Cut(r.rest)
		b.Add(r.headers, b.Copy(datum))
		size += len(datum)
		if r.left--; r.left == 0 {
			resume = append(resume, r.after)
		} else {
			resume = append(resume, r.before)
		}
	}
	return resume, nil
}
