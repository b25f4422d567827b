package sequence

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

const (
	keySize      = 8
	syncInterval = 100 << 10 // between plain records
	blockSize    = 1_000_000
)

type format struct {
	text   bool
	codec  codec.Codec // or nil
	header []byte      // up to the sync marker
}

// New returns the SequenceFile file type.
func New(c Config) hdfs.FileType {
	f := &format{text: c.WriteFormat == "Text", codec: c.Codec}
	name := func(class string) { f.header = append(appendVint(f.header, len(class)), class...) }
	f.header = []byte("SEQ\x06")
	name("org.apache.hadoop.io.LongWritable")
	if f.text {
		name("org.apache.hadoop.io.Text")
	} else {
		name("org.apache.hadoop.io.BytesWritable")
	}
	layout := hdfs.Layout{Serializer: f}
	if c.Codec == nil {
		f.header = append(f.header, 0, 0)
	} else {
		f.header, layout.Extension = append(f.header, 1, 1), c.Codec.Format().Extension
		if !strings.Contains(c.CodecName, ".") {
			c.CodecName = c.Codec.Format().Class
		}
		// Hadoop's reader opens the codec before it has any bytes, so it cannot have a header.
		if bare := c.Codec.Format().Bare; bare != nil {
			f.codec, c.CodecName = bare, strings.Replace(c.CodecName, "LzopCodec", "LzoCodec", 1)
		}
		name(c.CodecName)
	}
	f.header = append(f.header, 0, 0, 0, 0) // no metadata
	return layout
}

// appendVint appends Hadoop's variable-length form of n, which is not negative.
func appendVint(dst []byte, n int) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(n>>(8*size)))
	}
	return dst
}

// The sections of a compressed block, in order.
const (
	keySizes = iota
	keys
	valueSizes
	values
)

type encoder struct {
	*format
	begun  bool
	marker [16]byte

	records, size int // since the last marker
	sections      [4]*scratch.Buffer
}

func (f *format) NewEncoder() serializer.Encoder {
	w := &encoder{format: f}
	_, _ = rand.Read(w.marker[:]) // It never fails.
	return w
}

func (w *encoder) Append(dst []byte, e *event.Event) ([]byte, error) {
	key, err := timestamp(e)
	if err != nil {
		return dst, err
	}
	if !w.begun {
		dst, w.begun = append(append(dst, w.header...), w.marker[:]...), true
	}
	var space [9]byte
	length := binary.BigEndian.AppendUint32(space[:0], uint32(len(e.Body)))
	if w.text {
		length = appendVint(space[:0], len(e.Body))
	}
	valueSize, limit := len(length)+len(e.Body), syncInterval
	if w.codec == nil {
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(keySize+valueSize)), keySize)
		dst = append(append(binary.BigEndian.AppendUint64(dst, uint64(key)), length...), e.Body...)
	} else {
		s := &w.sections
		if limit = blockSize; w.records == 0 {
			*s = [...]*scratch.Buffer{scratch.Get(), scratch.Get(), scratch.Get(), scratch.Get()}
		}
		s[keySizes].B, s[keys].B = append(s[keySizes].B, keySize), binary.BigEndian.AppendUint64(s[keys].B, uint64(key))
		s[valueSizes].B, s[values].B = appendVint(s[valueSizes].B, valueSize), append(append(s[values].B, length...), e.Body...)
	}
	w.records++
	if w.size += keySize + valueSize; w.size >= limit {
		dst = w.Flush(dst)
	}
	return dst, nil
}

func timestamp(e *event.Event) (int64, error) {
	text, ok := e.Header("timestamp")
	if !ok {
		return time.Now().UnixMilli(), nil
	}
	millis, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %.40q is not a count of milliseconds", escape.ErrTimestamp, text)
	}
	return millis, nil
}

// Terminator implements serializer.Terminated. No marker follows a compressed block.
func (w *encoder) Terminator() string {
	if w.codec != nil {
		return ""
	}
	return string(w.marker[:])
}

// Flush appends a marker, which follows plain records and begins a compressed block.
func (w *encoder) Flush(dst []byte) []byte {
	if w.records == 0 {
		return dst
	}
	dst = append(append(dst, 0xff, 0xff, 0xff, 0xff), w.marker[:]...)
	if w.codec != nil {
		dst = appendVint(dst, w.records)
		packed := scratch.Get()
		defer packed.Release()
		for _, section := range w.sections {
			packed.B = w.codec.Append(packed.B[:0], section.B)
			dst = append(appendVint(dst, len(packed.B)), packed.B...)
			section.Release()
		}
		clear(w.sections[:])
	}
	w.records, w.size = 0, 0
	return dst
}
