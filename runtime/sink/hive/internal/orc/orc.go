// Package orc encodes ORC files of version 0.12.
//
// The files are meant to be short-lived, since Hive's compactor rewrites them:
// they have direct encodings, no index, and no statistics but counts.
package orc

import (
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

const (
	magic = "ORC"
	// writerVersion says which faults of earlier writers a reader need not allow for.
	writerVersion = 6
)

// Encoder makes the bytes of one file.
type Encoder struct {
	compress bool
	columns  []*column // the root, then its parts depth first

	rows    int // in the stripes so far
	size    int // of the file so far
	stripes []stripe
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
	var streams []stream
	for _, c := range e.columns {
		c.drain(func(kind int, content []byte) {
			before := len(p)
			p = e.appendStream(p, content)
			streams = append(streams, stream{kind: kind, column: c.id, length: len(p) - before})
		})
	}
	end := len(p)
	p = e.appendStream(p, encodeStripeFooter(streams, len(e.columns)))

	e.stripes = append(e.stripes, stripe{offset: e.size + start, dataLength: end - start, footerLength: len(p) - end, rows: rows})
	e.rows += rows
	e.size += len(p)
	return p
}

// Item is an entry of a file's metadata.
type Item struct{ Name, Value string }

// AppendTail appends what follows the last stripe.
func (e *Encoder) AppendTail(dst []byte, metadata ...Item) []byte {
	start := len(dst)
	dst = e.appendStream(dst, e.encodeFooter(metadata))
	postscript := e.encodePostscript(len(dst) - start)
	dst = append(dst, postscript...)
	return append(dst, byte(len(postscript)))
}
