// Package orc encodes ORC files of version 0.12.
//
// The files are meant to be short-lived, since Hive's compactor rewrites them:
// they have direct encodings, no index, and no statistics but counts.
package orc

import (
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const (
	magic = "ORC"
	// writerVersion says which faults of earlier writers a reader need not allow for.
	writerVersion = 6
)

type message = protobuf.Message

// Encoder makes the bytes of one file.
type Encoder struct {
	compress bool
	columns  []*column // the root, then its parts depth first

	rows    int     // in the stripes so far
	size    int     // of the file so far
	stripes message // the footer's entries for them
}

// NewEncoder returns an encoder for rows of a struct type, which compresses with zlib or not at all.
func NewEncoder(row *schema.Type, compress bool) *Encoder {
	e := &Encoder{compress: compress}
	e.addColumn(row)
	return e
}

func (e *Encoder) addColumn(t *schema.Type) *column {
	c := &column{Type: t, id: len(e.columns)}
	e.columns = append(e.columns, c)
	for i := range t.Parts {
		c.parts = append(c.parts, e.addColumn(&t.Parts[i]))
	}
	return c
}

// Add copies a row into the present stripe, and returns about how many bytes it takes there.
func (e *Encoder) Add(row *schema.Value) int { return e.columns[0].add(row) }

// Pending returns how many rows the present stripe has.
func (e *Encoder) Pending() int { return e.columns[0].present.n }

func (e *Encoder) appendStream(dst, p []byte) []byte {
	if e.compress {
		return appendDeflated(dst, p)
	}
	return append(dst, p...)
}

// Stripe ends the present stripe, which must have a row, and returns the file's next bytes.
func (e *Encoder) Stripe() (p []byte) {
	if e.size == 0 {
		p = append(p, magic...)
	}
	start, rows := len(p), e.Pending()
	var streams, encodings message
	for _, c := range e.columns {
		c.drain(func(kind int, stream []byte) {
			before := len(p)
			p = e.appendStream(p, stream)
			streams = streams.PutBytes(1, message{}.PutInt(1, kind).PutInt(2, c.id).PutInt(3, len(p)-before))
		})
		const direct = 0
		encodings = encodings.PutBytes(2, message{}.PutInt(1, direct))
	}
	end := len(p)
	p = e.appendStream(p, append(streams, encodings...).PutText(3, "UTC"))

	e.stripes = e.stripes.PutBytes(3, message{}.PutInt(1, e.size+start).PutInt(2, 0).PutInt(3, end-start).PutInt(4, len(p)-end).PutInt(5, rows))
	e.rows, e.size = e.rows+rows, e.size+len(p)
	return p
}

// Item is an entry of a file's metadata.
type Item struct{ Name, Value string }

// AppendTail appends what follows the last stripe.
func (e *Encoder) AppendTail(dst []byte, metadata ...Item) []byte {
	footer := append(message{}.PutInt(1, len(magic)).PutInt(2, e.size), e.stripes...)
	for _, c := range e.columns {
		footer = footer.PutBytes(4, c.describe())
	}
	for _, item := range metadata {
		footer = footer.PutBytes(5, message{}.PutText(1, item.Name).PutText(2, item.Value))
	}
	footer = footer.PutInt(6, e.rows)
	for _, c := range e.columns {
		footer = footer.PutBytes(7, message{}.PutInt(1, c.values).PutInt(10, min(c.nulls, 1)))
	}
	const noIndex, zlib = 0, 1
	start := len(dst)
	dst = e.appendStream(dst, footer.PutInt(8, noIndex))

	postscript := message{}.PutInt(1, len(dst)-start)
	if e.compress {
		postscript = postscript.PutInt(2, zlib).PutInt(3, chunkSize)
	}
	postscript = postscript.PutBytes(4, []byte{0, 12}).PutInt(5, 0).PutInt(6, writerVersion).PutText(8000, magic)
	return append(append(dst, postscript...), byte(len(postscript)))
}
