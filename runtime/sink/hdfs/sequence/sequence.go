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

// A file is a header that ends in a random marker, and then either plain records or
// compressed blocks. A key is the event's time, and a value is its body with a length.
//
//	record   the size of key and value | the size of the key | key | value
//	block    sync | the count of records | four sections, each compressed, with its size
//	sync     four bytes of 0xff | the marker
const (
	magic      = "SEQ\x06"
	syncEscape = "\xff\xff\xff\xff"
	keySize    = 8

	syncInterval = 100 << 10 // between plain records
	blockSize    = 1_000_000
)

type format struct {
	text   bool        // Values are Text, and not BytesWritable.
	codec  codec.Codec // or nil
	header []byte      // up to the marker
}

// New returns the SequenceFile file type.
func New(c Config) hdfs.FileType {
	f := &format{text: c.WriteFormat == "Text"}
	layout := hdfs.Layout{Serializer: f}
	var codecClass string
	if c.Codec != nil {
		layout.Extension = c.Codec.Format().Extension
		f.codec, codecClass = chooseCodec(c)
	}
	f.header = f.encodeHeader(codecClass)
	return layout
}

// chooseCodec returns the codec for the sections, and the Java class that reads them.
func chooseCodec(c Config) (codec.Codec, string) {
	class := c.CodecName
	if !strings.Contains(class, ".") {
		class = c.Codec.Format().Class
	}
	// Hadoop's reader opens the codec before it has any bytes, so it cannot have a header.
	if bare := c.Codec.Format().Bare; bare != nil {
		return bare, strings.Replace(class, "LzopCodec", "LzoCodec", 1)
	}
	return c.Codec, class
}

func (f *format) encodeHeader(codecClass string) []byte {
	valueClass := "org.apache.hadoop.io.BytesWritable"
	if f.text {
		valueClass = "org.apache.hadoop.io.Text"
	}
	header := []byte(magic)
	header = appendString(header, "org.apache.hadoop.io.LongWritable")
	header = appendString(header, valueClass)
	// Two booleans say whether there is compression, and whether it is in blocks.
	if f.codec == nil {
		header = append(header, 0, 0)
	} else {
		header = append(header, 1, 1)
		header = appendString(header, codecClass)
	}
	const metadataCount = 0
	return binary.BigEndian.AppendUint32(header, metadataCount)
}

func appendString(dst []byte, s string) []byte { return append(appendVint(dst, len(s)), s...) }

// appendVint appends Hadoop's variable-length form of n, which is not negative.
func appendVint(dst []byte, n int) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for i := size - 1; i >= 0; i-- {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}

// The sections of a compressed block, in order.
const (
	keySizes = iota
	keys
	valueSizes
	values
	sectionCount
)

type encoder struct {
	*format
	begun  bool // The header has been appended.
	marker [16]byte

	records, size int                           // since the last sync
	sections      [sectionCount]*scratch.Buffer // held only while a block has records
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
		dst = append(dst, w.header...)
		dst = append(dst, w.marker[:]...)
		w.begun = true
	}
	var space [9]byte
	length := binary.BigEndian.AppendUint32(space[:0], uint32(len(e.Body)))
	if w.text {
		length = appendVint(space[:0], len(e.Body))
	}
	recordSize := keySize + len(length) + len(e.Body)

	limit := syncInterval
	if w.codec == nil {
		dst = binary.BigEndian.AppendUint32(dst, uint32(recordSize))
		dst = binary.BigEndian.AppendUint32(dst, keySize)
		dst = binary.BigEndian.AppendUint64(dst, uint64(key))
		dst = append(dst, length...)
		dst = append(dst, e.Body...)
	} else {
		limit = blockSize
		w.addToBlock(key, length, e.Body)
	}
	w.records++
	w.size += recordSize
	if w.size >= limit {
		dst = w.Flush(dst)
	}
	return dst, nil
}

func (w *encoder) addToBlock(key int64, length, body []byte) {
	s := &w.sections
	if w.records == 0 {
		for i := range s {
			s[i] = scratch.Get()
		}
	}
	s[keySizes].B = append(s[keySizes].B, keySize)
	s[keys].B = binary.BigEndian.AppendUint64(s[keys].B, uint64(key))
	s[valueSizes].B = appendVint(s[valueSizes].B, len(length)+len(body))
	s[values].B = append(s[values].B, length...)
	s[values].B = append(s[values].B, body...)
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

// Flush appends a sync, which follows plain records and begins a compressed block.
func (w *encoder) Flush(dst []byte) []byte {
	if w.records == 0 {
		return dst
	}
	dst = append(dst, syncEscape...)
	dst = append(dst, w.marker[:]...)
	if w.codec != nil {
		dst = appendVint(dst, w.records)
		packed := scratch.Get()
		defer packed.Release()
		for _, section := range w.sections {
			packed.B = w.codec.Append(packed.B[:0], section.B)
			dst = appendVint(dst, len(packed.B))
			dst = append(dst, packed.B...)
			section.Release()
		}
		clear(w.sections[:])
	}
	w.records, w.size = 0, 0
	return dst
}
