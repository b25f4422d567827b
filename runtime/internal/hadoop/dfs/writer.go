package dfs

import (
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
)

var errNotReplicated = errors.New("the last block is not replicated yet")

// Writer is a file that is being written. Between calls it holds a connection
// and at most one chunk.
//
// Its first error is final: every later call returns it. So a Flush that succeeds
// vouches for all writes before it, and for the heartbeats in between.
type Writer struct {
	client    *Client
	lease     lease
	blockSize int64
	keyStream cipher.Stream // nil outside an encryption zone

	mu        sync.Mutex // The timer's goroutine uses the rest too.
	pipeline  *pipeline  // nil between blocks, and after the end
	lastBlock *block     // the last finished one, whose size the namenode has yet to learn
	heartbeat *time.Timer
	err       error // why the writer has ended
}

// newWriter goes on at the end of a file.
func (c *Client) newWriter(ctx context.Context, path string, file openedFile) (*Writer, error) {
	if file.status.blockSize <= 0 {
		return nil, errMalformed
	}
	keyStream, err := c.fileKeyStream(ctx, file.status.encryption, file.status.size)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		client:    c,
		lease:     lease{path: path, fileID: file.status.id, owner: c.owner},
		blockSize: file.status.blockSize,
		keyStream: keyStream,
		lastBlock: file.lastBlock,
	}
	c.openFiles.Add(1)

	// The timer may fire before it has been stored.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heartbeat = time.AfterFunc(w.heartbeatInterval(), w.keepAlive)
	return w, nil
}

// ID returns the file's inode number, which no other file ever has.
func (w *Writer) ID() uint64 { return w.lease.fileID }

// Write sends p to the datanodes, and does not wait for them.
func (w *Writer) Write(ctx context.Context, p []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if w.keyStream != nil {
		encrypted := scratch.Get()
		defer encrypted.Release()
		encrypted.B = appendXOR(encrypted.B, p, w.keyStream)
		p = encrypted.B
	}
	for len(p) > 0 {
		n, err := w.writePacket(ctx, p)
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

// writePacket sends the start of p, and returns how much that was. A block is begun
// only when there are bytes for it, and is finished as soon as it is full.
func (w *Writer) writePacket(ctx context.Context, p []byte) (int, error) {
	if w.pipeline == nil {
		opened, err := w.client.beginBlock(ctx, w.lease, w.lastBlock)
		if err != nil {
			w.end(err)
			return 0, err
		}
		w.pipeline = opened
	}
	roomInBlock := w.blockSize - w.pipeline.size
	n := int(min(int64(len(p)), roomInBlock, int64(w.pipeline.roomInPacket())))
	err := w.usePipeline(ctx, func(open *pipeline) error { return open.write(p[:n]) })
	if err != nil {
		return 0, err
	}
	if w.pipeline.size == w.blockSize {
		return n, w.finishBlock(ctx)
	}
	return n, nil
}

// Flush returns once every datanode has acknowledged all that was written, and
// new readers can see it.
func (w *Writer) Flush(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Between blocks there is nothing to wait for: the last was acknowledged to its end.
	return w.usePipeline(ctx, (*pipeline).awaitAll)
}

// Close returns once the namenode knows that the file is complete.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.end(fs.ErrClosed)
	if err := w.finishBlock(ctx); err != nil {
		return err
	}
	return w.client.poll(ctx, errNotReplicated, func() (bool, error) {
		return w.client.complete(ctx, w.lease, w.lastBlock)
	})
}

// Abort lets go of the file, and leaves it open.
func (w *Writer) Abort() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end(fs.ErrClosed)
}

// finishBlock ends the open block, if there is one.
func (w *Writer) finishBlock(ctx context.Context) error {
	if w.pipeline == nil {
		return w.err
	}
	if err := w.usePipeline(ctx, (*pipeline).finish); err != nil {
		return err
	}
	finished := w.pipeline.block
	finished.size = w.pipeline.size
	w.lastBlock = &finished

	w.pipeline.close()
	w.pipeline = nil
	return nil
}

// usePipeline calls use if a block is open. It returns the writer's error, which a
// failure of use becomes.
func (w *Writer) usePipeline(ctx context.Context, use func(*pipeline) error) error {
	open := w.pipeline
	if open == nil {
		return w.err
	}
	stop := closeOnCancel(ctx, open.conn.socket)
	defer stop()
	if err := use(open); err != nil {
		w.client.excludeSilent(ctx, open.nodes, err)
		w.end(fmt.Errorf("datanodes %v: %w", open.nodes, err))
	}
	return w.err
}

// heartbeatInterval leaves time for a late heartbeat before the datanodes hang up.
func (w *Writer) heartbeatInterval() time.Duration { return w.client.settings.socketTimeout / 3 }

// keepAlive is run by the timer.
func (w *Writer) keepAlive() {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.usePipeline(w.client.lifetime, (*pipeline).heartbeat)
	if err == nil {
		w.heartbeat.Reset(w.heartbeatInterval())
	}
}

// end releases what the writer holds, unless it has ended already.
func (w *Writer) end(cause error) {
	if w.err != nil {
		return
	}
	w.err = cause
	if w.pipeline != nil {
		w.pipeline.close()
		w.pipeline = nil
	}
	w.heartbeat.Stop()
	w.client.openFiles.Add(-1)
}
