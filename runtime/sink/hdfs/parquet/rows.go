package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A spooled file is the magic text and then records. The first record lists the columns,
// so that the file can be finished after they have been edited. Each other is a row.
//
//	record    its size in 4 bytes, little-endian | values
//	columns   a count | for each, its name and its kind as values
//	row       a value for each column; for a map, a count and that many pairs of values
//	value     0 for null, or else one more than its size | its bytes
//
// Counts and the sizes of values are uvarints. A number, a time or a boolean is a value
// of 8 bytes, little-endian.
const (
	magic      = "flumec rows 1\n"
	sizeBytes  = 4
	numberSize = 8
	maxRecord  = 1 << 30 // A page of Parquet cannot reach 2 GiB.
)

var errDamaged = errors.New("it does not hold the rows that were written to it")

func appendPreamble(dst []byte, columns []column) []byte {
	dst, record := beginRecord(append(dst, magic...))
	dst = appendCount(dst, len(columns))
	for _, c := range columns {
		dst = appendBytes(dst, c.name)
		dst = appendNumber(dst, uint64(c.kind))
	}
	endRecord(dst, record)
	return dst
}

// beginRecord leaves room for a size, and returns where the record's values begin.
func beginRecord(dst []byte) (out []byte, start int) {
	out = binary.LittleEndian.AppendUint32(dst, 0)
	return out, len(out)
}

func endRecord(data []byte, start int) {
	binary.LittleEndian.PutUint32(data[start-sizeBytes:], uint32(len(data)-start))
}

func appendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendNull(dst []byte) []byte { return append(dst, 0) }

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(appendCount(dst, len(value)+1), value...)
}

func appendNumber(dst []byte, n uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, numberSize+1), n)
}

// record is read from its start, and remembers damage for the end.
type record struct {
	rest    []byte
	damaged bool
}

// count reads a number that cannot exceed what follows it by more than one.
func (r *record) count() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > uint64(len(r.rest)-size+1) {
		r.damaged = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

// value returns nil for null.
func (r *record) value() []byte {
	n := r.count()
	if n == 0 {
		return nil
	}
	value := r.rest[:n-1]
	r.rest = r.rest[n-1:]
	return value
}

// number converts a value that was read from r.
func (r *record) number(value []byte) uint64 {
	if len(value) != numberSize {
		r.damaged = true
		return 0
	}
	return binary.LittleEndian.Uint64(value)
}

// end fails unless the record was whole, and all of it has been read.
func (r *record) end() error {
	if r.damaged || len(r.rest) > 0 {
		return errDamaged
	}
	return nil
}

// readSize is how much of a spooled file is in memory at once, unless one row is larger.
const readSize = 64 << 10

// rowReader reads a spooled file.
type rowReader struct {
	in     io.Reader
	unread int64  // of the file
	buffer []byte // all of its memory
	window []byte // the part that has been read, and not yet returned
}

// readPreamble returns the columns of a file, and a reader that stands before its first row.
func readPreamble(file *io.SectionReader) ([]field, *rowReader, error) {
	start := make([]byte, min(int64(len(magic)), file.Size()))
	if _, err := io.ReadFull(file, start); err != nil {
		return nil, nil, err
	}
	if string(start) != magic {
		return nil, nil, errDamaged
	}
	rows := &rowReader{in: file, unread: file.Size() - int64(len(magic))}
	if err := rows.fill(); err != nil {
		return nil, nil, err
	}

	list, _ := rows.next()
	fields := make([]field, list.count())
	if len(fields) == 0 {
		return nil, nil, errDamaged
	}
	named := map[string]bool{}
	for i := range fields {
		name := string(list.value())
		number := list.number(list.value())
		if name == "" || named[name] || number < uint64(stringKind) || number > uint64(mapKind) {
			return nil, nil, errDamaged
		}
		named[name] = true
		fields[i] = field{name: name, kind: kind(number)}
	}
	return fields, rows, list.end()
}

func (r *rowReader) atEnd() bool { return r.unread == 0 && len(r.window) == 0 }

// needed returns how large the window must be for the next record, as far as that is known.
func (r *rowReader) needed() int64 {
	if len(r.window) < sizeBytes {
		return sizeBytes
	}
	return sizeBytes + int64(binary.LittleEndian.Uint32(r.window))
}

// fill reads until a record is whole. That overwrites those which next has returned.
func (r *rowReader) fill() error {
	for int64(len(r.window)) < r.needed() {
		kept := len(r.window)
		missing := r.needed() - int64(kept)
		if missing > min(r.unread, maxRecord) {
			return errDamaged
		}
		more := int(min(max(missing, readSize), r.unread))
		r.buffer = append(r.buffer[:0], r.window...)
		r.buffer = slices.Grow(r.buffer, more)
		r.window = r.buffer[:kept+more]
		if _, err := io.ReadFull(r.in, r.window[kept:]); err != nil {
			return err
		}
		r.unread -= int64(more)
	}
	return nil
}

// next returns the next record, or false if that needs a fill.
func (r *rowReader) next() (record, bool) {
	size := r.needed()
	if int64(len(r.window)) < size {
		return record{}, false
	}
	values := r.window[sizeBytes:size]
	r.window = r.window[size:]
	return record{rest: values}, true
}
