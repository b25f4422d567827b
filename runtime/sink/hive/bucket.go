package hive

import (
	"context"
	"fmt"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink/hive/internal/orc"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

// bucket is one file of a transaction, in version 2 of Hive's ACID format.
type bucket struct {
	files filesystem.FS
	name  string
	file  filesystem.File // nil until the first stripe
	err   error           // The first is final.

	encoder *orc.Encoder
	// A row's id is the write id, the bucket's code, and its place in the file.
	writeID, code, rows int64
	lastIDs             []byte // of the stripes
	record              schema.Value
}

func newBucket(t *table, files filesystem.FS, folder string, writeID int64, number int) *bucket {
	const insert, codeVersion = 0, 1
	record := &schema.Type{Kind: schema.Struct, Parts: []schema.Type{
		{Kind: schema.Int, Name: "operation"},
		{Kind: schema.BigInt, Name: "originalTransaction"},
		{Kind: schema.Int, Name: "bucket"},
		{Kind: schema.BigInt, Name: "rowId"},
		{Kind: schema.BigInt, Name: "currentTransaction"},
		t.columns,
	}}
	b := &bucket{
		files: files, name: fmt.Sprintf("%s/delta_%07d_%07[2]d_0000/bucket_%05d", folder, writeID, number),
		encoder: orc.NewEncoder(record, t.compress), writeID: writeID, code: codeVersion<<29 | int64(number)<<16,
	}
	b.record.Begin(len(record.Parts))
	for i, n := range []int64{insert, writeID, b.code, 0, writeID} {
		b.record.Parts[i] = schema.Value{Valid: true, Int: n}
	}
	return b
}

// add copies a row, and returns about how much memory that takes.
func (b *bucket) add(row *schema.Value) int {
	b.record.Parts[3].Int, b.record.Parts[5] = b.rows, *row
	b.rows++
	return b.encoder.Add(&b.record)
}

// stripe returns the rows that were added since the last one.
func (b *bucket) stripe() []byte {
	if b.encoder.Pending() == 0 {
		return nil
	}
	b.lastIDs = fmt.Appendf(b.lastIDs, "%d,%d,%d;", b.writeID, b.code, b.rows-1)
	return b.encoder.Stripe()
}

// rest returns all that the file still lacks.
func (b *bucket) rest() []byte {
	p := b.stripe()
	return b.encoder.AppendTail(p,
		orc.Item{Name: "hive.acid.key.index", Value: string(b.lastIDs)},
		orc.Item{Name: "hive.acid.stats", Value: fmt.Sprintf("%d,0,0", b.rows)},
		orc.Item{Name: "hive.acid.version", Value: "2"})
}

func (b *bucket) write(ctx context.Context, p []byte) {
	if b.err == nil && b.file == nil {
		b.file, b.err = b.files.Create(ctx, b.name)
	}
	if b.err == nil {
		b.err = b.file.Write(ctx, p)
	}
}

// finish writes the file's last bytes, and closes it.
func (b *bucket) finish(ctx context.Context, p []byte) {
	if b.write(ctx, p); b.err == nil {
		b.err = b.file.Flush(ctx)
	}
	if b.err == nil {
		b.err = b.file.Close(ctx)
	}
}
