package orc

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

// The kinds of stream.
const (
	streamPresent   = 0
	streamData      = 1
	streamLength    = 2
	streamSecondary = 5
)

// epoch is the start of 2015, from which ORC counts seconds.
const epoch = 1_420_070_400

// column holds the present stripe's values for one node of the type.
type column struct {
	*schema.Type
	id    int
	parts []*column

	values, nulls int // in the file
	sparse        bool
	present, bits bitmap
	data          []byte
	numbers       []int64
	extra         []int64 // lengths, scales or nanoseconds
}

// add appends a value, and returns about how many bytes it takes.
func (c *column) add(v *schema.Value) (size int) {
	if c.present.add(v.Valid); !v.Valid {
		c.nulls++
		c.sparse = true
		return 1
	}
	c.values++
	before := len(c.data)
	switch c.Kind {
	case schema.Boolean:
		c.bits.add(v.Int != 0)
	case schema.TinyInt:
		c.data = append(c.data, byte(v.Int))
	case schema.SmallInt, schema.Int, schema.BigInt, schema.Date:
		c.numbers = append(c.numbers, v.Int)
	case schema.Float:
		c.data = binary.LittleEndian.AppendUint32(c.data, math.Float32bits(float32(v.Float)))
	case schema.Double:
		c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(v.Float))
	case schema.String, schema.Varchar, schema.Char, schema.Binary:
		if c.data = append(c.data, v.Bytes...); c.Kind == schema.Char {
			for range c.Size - utf8.RuneCount(v.Bytes) {
				c.data = append(c.data, ' ')
			}
		}
		c.extra = append(c.extra, int64(len(c.data)-before))
	case schema.Decimal:
		c.data, c.extra = appendBig(c.data, v.Unscaled), append(c.extra, int64(c.Scale))
	case schema.Timestamp:
		seconds := v.Int
		if seconds < 0 && v.Nanos >= 1e6 {
			seconds++ // Readers expect milliseconds that were divided toward zero.
		}
		c.numbers, c.extra = append(c.numbers, seconds-epoch), append(c.extra, packNanos(v.Nanos))
	case schema.Struct:
		for i, part := range c.parts {
			size += part.add(&v.Parts[i])
		}
	case schema.Array, schema.Map:
		c.extra = append(c.extra, int64(len(v.Parts)/len(c.parts)))
		for i := range v.Parts {
			size += c.parts[i%len(c.parts)].add(&v.Parts[i])
		}
	}
	return size + 8 + len(c.data) - before
}

// packNanos replaces two or more final zeros by their count less one, in the lowest three bits.
func packNanos(nanos int) int64 {
	if nanos == 0 || nanos%100 != 0 {
		return int64(nanos) << 3
	}
	zeros := 0
	for ; nanos%10 == 0; nanos /= 10 {
		zeros++
	}
	return int64(nanos)<<3 | int64(zeros-1)
}

// drain passes on the stripe's streams, and begins the next stripe.
func (c *column) drain(stream func(kind int, p []byte)) {
	if c.sparse {
		stream(streamPresent, encodeBytes(c.present.bytes))
	}
	switch c.Kind {
	case schema.Boolean:
		stream(streamData, encodeBytes(c.bits.bytes))
	case schema.TinyInt:
		stream(streamData, encodeBytes(c.data))
	case schema.SmallInt, schema.Int, schema.BigInt, schema.Date:
		stream(streamData, encodeSigned(c.numbers))
	case schema.Float, schema.Double:
		stream(streamData, c.data)
	case schema.String, schema.Varchar, schema.Char, schema.Binary:
		stream(streamData, c.data)
		stream(streamLength, encodeUnsigned(c.extra))
	case schema.Decimal:
		stream(streamData, c.data)
		stream(streamSecondary, encodeSigned(c.extra))
	case schema.Timestamp:
		stream(streamData, encodeSigned(c.numbers))
		stream(streamSecondary, encodeUnsigned(c.extra))
	case schema.Array, schema.Map:
		stream(streamLength, encodeUnsigned(c.extra))
	}
	*c = column{Type: c.Type, id: c.id, parts: c.parts, values: c.values, nulls: c.nulls}
}
