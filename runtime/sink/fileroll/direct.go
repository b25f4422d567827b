package fileroll

import (
	"unsafe"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

const (
	// leastRun is the size from which a run is worth a piece of its own in a write.
	leastRun = 16 << 10
	// leastBody is more than the objects that Go packs together in one block of memory.
	leastBody = 16
)

// run is bodies that lie one after another in memory with a line feed between each two,
// as a source read them. That is how the text serializer would write them too, so they
// can go to the file without a copy. The last line feed is not part of it.
//
// The invariant: each byte of a run is in a body of the open transaction, or is the one
// byte between two such bodies. Those keep the memory alive, and a batch's bytes do not
// change while it has events in a channel.
type run []byte

// extend adds as many of the first events as go on from where the run ends, and returns
// their number. It stops once the run has limit bytes.
func (r *run) extend(events []event.Event, limit int) (n int) {
	start, size := unsafe.Pointer(unsafe.SliceData(*r)), len(*r)
	for ; n < len(events) && size < limit; n++ {
		body := events[n].Body
		next := unsafe.Pointer(unsafe.SliceData(body))
		if len(body) < leastBody || uintptr(next) != uintptr(start)+uintptr(size)+1 || *(*byte)(unsafe.Add(start, size)) != '\n' {
			break
		}
		size += 1 + len(body)
	}
	*r = unsafe.Slice((*byte)(start), size)
	return n
}

// writeLines is Write for a serializer of bare lines.
func (r *roller) writeLines(events []event.Event) error {
	for len(events) > 0 {
		if len(r.run) >= leastBody {
			events = events[r.run.extend(events, 4*writeSize):]
			if len(events) == 0 {
				break // The next batch may go on with it.
			}
		}
		if err := r.endRun(); err != nil {
			return err
		}
		r.run = events[0].Body
		r.inRun = true
		events = events[1:]
	}
	return nil
}

// endRun writes a long run, and copies a short one to the buffer.
func (r *roller) endRun() error {
	if !r.inRun {
		return nil
	}
	lines := r.run
	r.run = nil
	r.inRun = false
	if len(lines) >= leastRun && r.progress != nil {
		return r.writeAround(lines)
	}
	r.buffer = append(append(r.buffer, lines...), '\n')
	if len(r.buffer) >= writeSize {
		return r.write()
	}
	return nil
}

var lineFeed = []byte{'\n'}

// writeAround writes the buffer, a run and its last line feed, all in one call.
func (r *roller) writeAround(lines []byte) error {
	pieces := [3][]byte{r.buffer, lines, lineFeed}
	r.buffer = r.buffer[:0]
	if err := r.progress.BeforeWrite(pieces[:]...); err != nil {
		return err
	}
	return localfile.WritePieces(r.file, pieces[:])
}
