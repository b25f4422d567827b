package hdfs

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
)

// Compression costs several times as much as the rest of a flow, and no piece depends on
// another. So a bucket hands its pieces to other cores, goes on encoding, and writes them
// in their order. Only the bucket touches its file, and a flush waits for every piece, so
// the file sees the same writes as it would from one core.

// maxHandedOver bounds the pieces that a sink has handed over and not yet written, and
// so its memory, however many cores and buckets there are.
const maxHandedOver = 8

// compression is a piece on its way through a codec.
type compression struct {
	plain, packed *scratch.Buffer
	// result gets one value, after which the buffers belong to the bucket again.
	result chan error
}

func (c *compression) run(with codec.Codec) {
	var err error
	defer func() {
		// The agent cannot guard this goroutine against a plug-in's codec.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		c.result <- err
	}()
	c.packed.B = with.Append(c.packed.B, c.plain.B)
}

// reserveHandOver counts one more piece as handed over, if there is room for it.
func (s *hdfsSink) reserveHandOver() bool {
	// An agent changes its number of cores with its load, so this is asked each time.
	cores := runtime.GOMAXPROCS(0)
	if cores == 1 {
		return false
	}
	// With a second piece for each core, none idles while the bucket writes.
	limit := min(2*cores, maxHandedOver)
	count := s.handedOver.Add(1)
	if count > int64(limit) {
		s.handedOver.Add(-1)
		return false
	}
	return true
}

// compress empties plain into the file as one piece. Unless a flush follows, it may be
// written only by a later call.
func (b *bucket) compress(ctx context.Context, plain *scratch.Buffer, mode sendMode) error {
	// Before a flush the bucket would only wait for the other core. A light load has
	// no other pieces, and so never wakes a second core.
	if mode == withoutFlush {
		handedOver, err := b.tryHandOver(ctx, plain)
		if err != nil || handedOver {
			return err
		}
	}
	packed := b.beginPacked()
	defer packed.Release()
	packed.B = b.sink.layout.Codec.Append(packed.B, plain.B)
	plain.B = plain.B[:0]
	if err := b.writeHandedOver(ctx); err != nil {
		return err
	}
	return b.write(ctx, packed.B)
}

// tryHandOver makes room by writing the bucket's own earlier pieces. It never waits for
// another bucket's, and reports false if only those are in the way.
func (b *bucket) tryHandOver(ctx context.Context, plain *scratch.Buffer) (bool, error) {
	for {
		reserved := b.sink.reserveHandOver()
		if reserved {
			b.handOver(plain)
			return true, nil
		}
		if len(b.compressing) == 0 {
			return false, nil
		}
		if err := b.writeOldest(ctx); err != nil {
			return false, err
		}
	}
}

// beginPacked returns a buffer for the next piece. A file's first has the codec's header.
func (b *bucket) beginPacked() *scratch.Buffer {
	packed := scratch.Get()
	if b.file == nil && len(b.compressing) == 0 {
		packed.B = append(packed.B, b.sink.codecFormat.Header...)
	}
	return packed
}

// handOver starts to compress plain's bytes, and leaves it an empty buffer. The caller has reserved the room.
func (b *bucket) handOver(plain *scratch.Buffer) {
	c := &compression{plain: scratch.Get(), packed: b.beginPacked(), result: make(chan error, 1)}
	c.plain.B, plain.B = plain.B, c.plain.B
	b.compressing = append(b.compressing, c)
	go c.run(b.sink.layout.Codec)
}

// awaitOldest waits for the first piece that was handed over, and frees its room.
// The caller releases the compressed bytes, even after an error.
func (b *bucket) awaitOldest() (*scratch.Buffer, error) {
	c := b.compressing[0]
	b.compressing = slices.Delete(b.compressing, 0, 1)
	err := <-c.result
	c.plain.Release()
	b.sink.handedOver.Add(-1)
	return c.packed, err
}

func (b *bucket) writeOldest(ctx context.Context) error {
	packed, err := b.awaitOldest()
	defer packed.Release()
	if err != nil {
		return err
	}
	return b.write(ctx, packed.B)
}

func (b *bucket) writeHandedOver(ctx context.Context) error {
	for len(b.compressing) > 0 {
		if err := b.writeOldest(ctx); err != nil {
			return err
		}
	}
	return nil
}

// dropHandedOver forgets the pieces of a file that is given up.
func (b *bucket) dropHandedOver() {
	for len(b.compressing) > 0 {
		packed, _ := b.awaitOldest() // Their events will be written again in any case.
		packed.Release()
	}
}
