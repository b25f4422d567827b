package orc

import (
	"encoding/binary"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

// These are the protobuf messages that say where a file's data is, and what it means.

type message = protobuf.Message

// stream is a Stream: one kind of bytes of one column in a stripe.
type stream struct{ kind, column, length int }

func (s stream) encode() message {
	const (
		kindField   = 1
		columnField = 2
		lengthField = 3
	)
	return message{}.PutInt(kindField, s.kind).PutInt(columnField, s.column).PutInt(lengthField, s.length)
}

// encodeStripeFooter returns a StripeFooter.
func encodeStripeFooter(streams []stream, columns int) (footer message) {
	const (
		streamsField   = 1
		encodingsField = 2
		timeZoneField  = 3

		encodingKindField = 1 // of a ColumnEncoding
		direct            = 0
	)
	for _, s := range streams {
		footer = footer.PutBytes(streamsField, s.encode())
	}
	for range columns {
		footer = footer.PutBytes(encodingsField, message{}.PutInt(encodingKindField, direct))
	}
	return footer.PutText(timeZoneField, "UTC")
}

// stripe is a StripeInformation.
type stripe struct{ offset, dataLength, footerLength, rows int }

func (s stripe) encode() message {
	const (
		offsetField       = 1
		indexLengthField  = 2
		dataLengthField   = 3
		footerLengthField = 4
		rowsField         = 5
	)
	return message{}.
		PutInt(offsetField, s.offset).
		PutInt(indexLengthField, 0).
		PutInt(dataLengthField, s.dataLength).
		PutInt(footerLengthField, s.footerLength).
		PutInt(rowsField, s.rows)
}

// encodeFooter returns the file's Footer.
func (e *Encoder) encodeFooter(metadata []Item) message {
	const (
		headerLengthField  = 1
		contentLengthField = 2
		stripesField       = 3
		typesField         = 4
		metadataField      = 5
		rowsField          = 6
		statisticsField    = 7
		indexStrideField   = 8

		noIndex = 0
	)
	footer := message{}.PutInt(headerLengthField, len(magic)).PutInt(contentLengthField, e.size)
	for _, s := range e.stripes {
		footer = footer.PutBytes(stripesField, s.encode())
	}
	for _, c := range e.columns {
		footer = footer.PutBytes(typesField, c.encodeType())
	}
	for _, item := range metadata {
		footer = footer.PutBytes(metadataField, item.encode())
	}
	footer = footer.PutInt(rowsField, e.rows)
	for _, c := range e.columns {
		footer = footer.PutBytes(statisticsField, c.encodeStatistics())
	}
	return footer.PutInt(indexStrideField, noIndex)
}

// encode returns a UserMetadataItem.
func (i Item) encode() message {
	const (
		nameField  = 1
		valueField = 2
	)
	return message{}.PutText(nameField, i.Name).PutText(valueField, i.Value)
}

// encodeType returns a Type.
func (c *column) encodeType() message {
	const (
		kindField       = 1
		subtypesField   = 2 // packed
		fieldNamesField = 3
		maxLengthField  = 4
		precisionField  = 5
		scaleField      = 6
	)
	m := message{}.PutInt(kindField, int(c.Kind))
	var subtypes []byte
	for _, part := range c.parts {
		subtypes = binary.AppendUvarint(subtypes, uint64(part.id))
		if c.Kind == schema.Struct {
			m = m.PutText(fieldNamesField, part.Name)
		}
	}
	switch c.Kind {
	case schema.Array, schema.Map, schema.Struct:
		m = m.PutBytes(subtypesField, subtypes)
	case schema.Varchar, schema.Char:
		m = m.PutInt(maxLengthField, c.Size)
	case schema.Decimal:
		m = m.PutInt(precisionField, c.Size).PutInt(scaleField, c.Scale)
	}
	return m
}

// encodeStatistics returns a ColumnStatistics.
func (c *column) encodeStatistics() message {
	const (
		valueCountField = 1
		hasNullField    = 10
	)
	return message{}.PutInt(valueCountField, c.values).PutBool(hasNullField, c.nulls > 0)
}

// encodePostscript returns a PostScript, the one part that is never compressed.
func (e *Encoder) encodePostscript(footerLength int) message {
	const (
		footerLengthField   = 1
		compressionField    = 2
		chunkSizeField      = 3
		formatVersionField  = 4 // packed
		metadataLengthField = 5
		writerVersionField  = 6
		magicField          = 8000

		zlib = 1
	)
	postscript := message{}.PutInt(footerLengthField, footerLength)
	if e.compress {
		postscript = postscript.PutInt(compressionField, zlib).PutInt(chunkSizeField, chunkSize)
	}
	return postscript.
		PutBytes(formatVersionField, []byte{0, 12}).
		PutInt(metadataLengthField, 0).
		PutInt(writerVersionField, writerVersion).
		PutText(magicField, magic)
}
