package broker

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"time"
)

// Writer appends the fields of a request.
type Writer []byte

// Int8 appends a byte.
func (w *Writer) Int8(n int8) { *w = append(*w, byte(n)) }

// Bool appends a byte.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int8(1)
	} else {
		w.Int8(0)
	}
}

// Int16 appends two bytes.
func (w *Writer) Int16(n int16) { *w = binary.BigEndian.AppendUint16(*w, uint16(n)) }

// Int32 appends four bytes.
func (w *Writer) Int32(n int32) { *w = binary.BigEndian.AppendUint32(*w, uint32(n)) }

// Int64 appends eight bytes.
func (w *Writer) Int64(n int64) { *w = binary.BigEndian.AppendUint64(*w, uint64(n)) }

// Count appends a length or a size, or the largest that fits.
func (w *Writer) Count(n int) { w.Int32(int32(min(n, math.MaxInt32))) }

// Text appends a string.
func (w *Writer) Text(s string) {
	w.Int16(int16(len(s)))
	*w = append(*w, s...)
}

// Bytes appends bytes after their length.
func (w *Writer) Bytes(p []byte) {
	w.Count(len(p))
	*w = append(*w, p...)
}

// Millis returns a duration as the protocol has it.
func Millis(d time.Duration) int32 { return int32(min(d.Milliseconds(), math.MaxInt32)) }

// Reader reads the fields of an answer. Past its end, each is zero and Err is set.
type Reader struct {
	Rest []byte
	Err  error
	// compact is set for the newer encoding, whose lengths are varints and whose
	// structures end with tagged fields.
	compact bool
}

var errShort = errors.New("a message from the broker is cut short")

func (r *Reader) fail() {
	r.Rest = nil
	r.Err = errShort
}

func (r *Reader) take(n int) []byte {
	if n > len(r.Rest) {
		r.fail()
		return make([]byte, topicIDSize) // No field of a fixed size is larger.
	}
	p := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return p
}

// Int16 reads two bytes.
func (r *Reader) Int16() int16 { return int16(binary.BigEndian.Uint16(r.take(2))) }

// Int32 reads four bytes.
func (r *Reader) Int32() int32 { return int32(binary.BigEndian.Uint32(r.take(4))) }

// Int64 reads eight bytes.
func (r *Reader) Int64() int64 { return int64(binary.BigEndian.Uint64(r.take(8))) }

// ErrorCode reads one, and returns nil for 0.
func (r *Reader) ErrorCode() error {
	code := r.Int16()
	if code == 0 {
		return nil
	}
	return Error(code)
}

// Count reads the length of an array, where null is empty. It is never more than the
// bytes that are left, so a damaged one cannot make a caller loop or allocate for long.
func (r *Reader) Count() int {
	var n int
	if r.compact {
		n = r.varint() - 1
	} else {
		n = int(r.Int32())
	}
	if n > len(r.Rest) {
		r.fail()
		return 0
	}
	return max(n, 0)
}

// Text reads a string.
func (r *Reader) Text() string {
	if r.compact {
		return string(r.Bytes())
	}
	length := max(int(r.Int16()), 0) // Null is -1.
	return string(r.take(length))
}

func (r *Reader) varint() int {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 || n > math.MaxInt32 {
		r.fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

func (r *Reader) skipTags() {
	if !r.compact {
		return
	}
	for n := r.varint(); n > 0 && r.Err == nil; n-- {
		r.varint() // the tag
		size := r.varint()
		r.take(size)
	}
}

// Bytes reads bytes, and does not copy them.
func (r *Reader) Bytes() []byte { return r.take(r.Count()) }

// ByTopic yields each run of neighbouring items that have the same topic.
func ByTopic[T any](items []T, topicOf func(T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for rest := items; len(rest) > 0; {
			topic := topicOf(rest[0])
			length := 1
			for length < len(rest) && topicOf(rest[length]) == topic {
				length++
			}
			if !yield(topic, rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// WriteByTopic appends what most requests have: an array of topics, each with an array
// of its partitions. writeItem appends the fields of one partition.
func WriteByTopic[T any](w *Writer, items []T, topicOf func(T) string, writeItem func(T)) {
	topics := 0
	for range ByTopic(items, topicOf) {
		topics++
	}
	w.Count(topics)
	for topic, run := range ByTopic(items, topicOf) {
		w.Text(topic)
		w.Count(len(run))
		for _, item := range run {
			writeItem(item)
		}
	}
}
