package spooldir

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// The tracker is an Avro container: the magic, a map of metadata, and a marker;
// then blocks of a count, a size, records and the marker. A record is one long,
// and Avro's longs are Go's signed varints.
const (
	trackerMagic  = "Obj\x01"
	trackerMarker = "flumec tracker\x00\xff"
	trackerSchema = `{"type":"record","name":"TransferStateFileMeta","namespace":"org.apache.flume.serialization",` +
		`"fields":[{"name":"offset","type":"long"}]}`
	// extraKey is our own metadata, which Flume drops when it takes over.
	extraKey = "flumec.progress.v1"
)

// tracker is Flume's record of the one file that it is reading.
type tracker struct {
	file   string
	offset int64
	extra  []byte
}

func (t tracker) encode() []byte {
	data := binary.AppendVarint([]byte(trackerMagic), 3)
	for _, text := range []string{"avro.schema", trackerSchema, "file", t.file, extraKey, string(t.extra)} {
		data = appendBytes(data, []byte(text))
	}
	data = append(binary.AppendVarint(data, 0), trackerMarker...)
	data = appendBytes(binary.AppendVarint(data, 1), binary.AppendVarint(nil, t.offset))
	return append(data, trackerMarker...)
}

func appendBytes(dst, p []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(p))), p...)
}

// parseTracker takes the offset from the last whole block, since Flume appends
// without syncing.
func parseTracker(data []byte) (t tracker, err error) {
	d := decoder{rest: data}
	if string(d.take(int64(len(trackerMagic)))) != trackerMagic {
		return t, errors.New("it is not an Avro container")
	}
	for n := d.long(); n != 0; n = d.long() {
		if n < 0 {
			n = -n
			d.long() // the size of the map's block
		}
		for ; n > 0 && !d.failed; n-- {
			switch key, value := string(d.bytes()), d.bytes(); {
			case key == "file":
				t.file = string(value)
			case key == extraKey:
				t.extra = value
			case key == "avro.codec" && string(value) != "null":
				return t, errors.New("it is compressed")
			}
		}
	}
	marker := d.take(int64(len(trackerMarker)))
	if d.failed || t.file == "" {
		return t, errors.New("its header is incomplete")
	}
	for {
		n, block := d.long(), decoder{rest: d.bytes()}
		if !bytes.Equal(d.take(int64(len(marker))), marker) {
			return t, nil
		}
		for ; n > 0 && !block.failed; n-- {
			if offset := block.long(); !block.failed {
				t.offset = offset
			}
		}
		if t.offset < 0 {
			return t, errors.New("its offset is negative")
		}
	}
}

// decoder reads Avro's primitives, and gives zero values once it has failed.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) take(n int64) (p []byte) {
	if n < 0 || n > int64(len(d.rest)) {
		*d = decoder{failed: true}
		return nil
	}
	p, d.rest = d.rest[:n], d.rest[n:]
	return p
}

func (d *decoder) long() int64 {
	v, n := binary.Varint(d.rest)
	if n <= 0 {
		*d = decoder{failed: true}
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) bytes() []byte { return d.take(d.long()) }
