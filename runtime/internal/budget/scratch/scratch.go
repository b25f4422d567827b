// Package scratch lends buffers, so that a file needs none while nothing is
// being written to it.
package scratch

import "sync"

// maxKept is the largest buffer that is used again.
const maxKept = 4 << 20

// Buffer is bytes on loan.
type Buffer struct{ B []byte }

var pool = sync.Pool{New: func() any { return new(Buffer) }}

// Get returns an empty buffer.
func Get() *Buffer { return pool.Get().(*Buffer) }

// Release ends the loan.
func (b *Buffer) Release() {
	if b.B = b.B[:0]; cap(b.B) <= maxKept {
		pool.Put(b)
	}
}
