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

// Writer is a file that is being written. Between calls it holds a connection
// and at most one chunk. Its first error is final.
type Writer struct {
	client    *Client
	path      string
	id        uint64
	blockSize int64
	secret    cipher.Stream // nil outside an encryption zone

	mu       sync.Mutex // against keepAlive
	pipe     *pipeline  // nil between blocks
	previous message    // the last finished block
	timer    *time.Timer
	err      error
}

// newWriter goes on at the end of the file that an HdfsFileStatusProto describes.
func (c *Client) newWriter(ctx context.Context, path string, status, previous message) (*Writer, error) {
	w := &Writer{client: c, path: path, id: status.Uint(13), blockSize: int64(status.Uint(11)), previous: previous}
	if w.blockSize <= 0 {
		return nil, errMalformed
	}
	if info := status.Bytes(15); info != nil {
		var err error
		if w.secret, err = c.fileStream(ctx, info, int64(status.Uint(3))); err != nil {
			return nil, err
		}
	}
	c.writing.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(c.idleLimit/3, w.keepAlive)
	return w, nil
}

// ID returns the file's inode number, which no other file ever has.
func (w *Writer) ID() uint64 { return w.id }

// Write sends p to the datanodes, and does not wait for them.
func (w *Writer) Write(ctx context.Context, p []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.secret != nil {
		encrypted := scratch.Get()
		defer encrypted.Release()
		encrypted.B = appendXOR(encrypted.B, p, w.secret)
		p = encrypted.B
	}
	for len(p) > 0 && w.err == nil {
		if w.pipe == nil {
			var err error
			if w.pipe, err = w.addBlock(ctx); err != nil {
				w.end(err)
			}
		}
		w.onPipe(ctx, func(pipe *pipeline) error {
			n, err := pipe.write(p, w.blockSize)
			p = p[n:]
			return err
		})
		if w.pipe != nil && w.pipe.size == w.blockSize {
			w.finishBlock(ctx)
		}
	}
	return w.err
}

// Flush returns once every datanode has acknowledged all that was written, and
// new readers can see it.
func (w *Writer) Flush(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onPipe(ctx, func(pipe *pipeline) error { return pipe.await(pipe.sent) })
	return w.err
}

// Close returns once the namenode knows that the file is complete.
func (w *Writer) Close(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.end(fs.ErrClosed)
	if w.finishBlock(ctx); w.err != nil {
		return w.err
	}
	request := message{}.PutText(1, w.path).PutText(2, w.client.name).PutUint(4, w.id)
	if w.previous != nil {
		request = request.PutBytes(3, w.previous)
	}
	// The answer is no until a datanode has reported the last block.
	return w.client.poll(ctx, "complete", request, errors.New("the last block is not replicated yet"))
}

// Abort lets go of the file, and leaves it open.
func (w *Writer) Abort() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end(fs.ErrClosed)
}

func (w *Writer) finishBlock(ctx context.Context) {
	if w.onPipe(ctx, (*pipeline).finish); w.pipe != nil {
		w.pipe.close()
		w.previous, w.pipe = sized(w.pipe.block, w.pipe.size), nil
	}
}

// onPipe calls do if there is a pipeline. An error ends the writer.
func (w *Writer) onPipe(ctx context.Context, do func(*pipeline) error) {
	pipe := w.pipe
	if pipe == nil {
		return
	}
	defer interrupt(ctx, pipe.conn)()
	if err := do(pipe); err != nil {
		w.client.excludeSilent(ctx, pipe.nodes, err)
		w.end(fmt.Errorf("datanodes %v: %w", pipe.nodes, err))
	}
}

func (w *Writer) keepAlive() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.onPipe(w.client.alive, (*pipeline).beat); w.err == nil {
		w.timer.Reset(w.client.idleLimit / 3)
	}
}

func (w *Writer) end(err error) {
	if w.err != nil {
		return
	}
	if w.pipe != nil {
		w.pipe.close()
	}
	w.err, w.pipe = err, nil
	w.timer.Stop()
	w.client.writing.Add(-1)
}
