package taildir

import (
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// This keeps file channels from having a line twice after a crash. See source.Claimer.
//
// A stream is the lines of one log from its top to its rotation, in whatever file they
// are. An event's position is the offset of its last byte, so one that has grown since a
// channel had it is never skipped. Streams are numbered, later ones higher.

// stream is one that is being read. It goes with a file's progress.
type stream struct {
	number uint64
	group  *group // whose headers its events carry
	// saved is where the position file has it, or else where it began.
	saved int64
	// reached is the end of its last put.
	reached int64
	// held is how far each channel had it before this start.
	held []position
}

func streamName(number uint64) string { return strconv.FormatUint(number, 36) }

// claims is what the tailer knows of the channels' claims. Its mutex guards it.
type claims struct {
	out  source.Claimer // nil if no channel has a use for claims
	last uint64         // the highest number of any stream

	// inherited are those that no file has taken up.
	inherited []*inherited
	opened    time.Time
	// reading are the streams that have been put, and not forgotten.
	reading   []*stream
	positions []uint64 // the reader's
}

// streamNumber returns what the identity file is to say of the lines, or 0.
func (p *progress) streamNumber() uint64 {
	if p.stream != nil {
		return p.stream.number
	}
	return p.savedStream
}

// chooseStream sees to it that a file which is about to be read has a stream.
func (t *tailer) chooseStream(f *file) {
	c := &t.claims
	switch {
	case c.out == nil:
	case f.stream == nil:
		t.takeUpClaims(f)
	case f.read.offset < f.stream.reached:
		// The lines have moved to a shorter copy. Whatever is added to that is new.
		t.beginStream(f, c.newNumber(), f.read.offset)
	}
}

func (c *claims) newNumber() uint64 {
	// With the time, a channel that was left out for a while has no claim on it either.
	c.last = max(c.last+1, uint64(max(time.Now().UnixMicro(), 0)))
	return c.last
}

func (t *tailer) beginStream(f *file, number uint64, saved int64) {
	f.stream = &stream{number: number, group: f.group, saved: saved}
	t.claims.reading = append(t.claims.reading, f.stream)
	nudge(t.saveNow)
}

// nextHeld returns the next offset, up to a size, at which a channel's last event ends.
// An event must end there again, or the channel would get its beginning twice.
func (f *file) nextHeld(size int64) (offset int64, found bool) {
	if f.stream == nil {
		return size, false
	}
	for _, held := range f.stream.held {
		if f.read.offset < held.offset && held.offset <= size {
			size = held.offset
			found = true
		}
	}
	return size, found
}

// checkHeld follows the reading of a piece. It fails if the lines that channels have
// had were replaced since the file took up their claims.
func (t *tailer) checkHeld(f *file) error {
	// A gzip file is not rewritten in place, and going back in it is costly.
	if f.stream == nil || f.unzip {
		return nil
	}
	for _, held := range f.stream.held {
		if f.read.offset < held.offset && !t.holds(f.handle.text, held) {
			t.beginStream(f, t.claims.newNumber(), f.read.offset)
			return errChanged
		}
	}
	return nil
}

// addRun tells the channels where the events of a piece come from. The piece is data,
// and they end at ends, which count from lead bytes after the file's position.
func (t *tailer) addRun(b *event.Batch, f *file, data []byte, lead int, ends []int) {
	if f.stream == nil {
		return
	}
	start := f.read
	if f.stream.group != f.group {
		// Other headers may lead to another channel, whose claim must not cover earlier lines.
		t.beginStream(f, t.claims.newNumber(), start.offset)
	}
	positions := t.claims.positions[:0]
	for _, end := range ends {
		positions = append(positions, uint64(start.offset)+uint64(lead+end-1))
	}
	t.claims.positions = positions

	// The proof is asked for while the scanner may rename the file.
	claim := inherited{inode: f.id.inode, generation: f.generation, since: f.since, alias: f.alias}
	b.Provenance.Runs = []event.Run{{
		Stream:    streamName(f.stream.number),
		Positions: positions,
		Ordered:   true,
		Saved:     uint64(f.stream.saved),
		Proof: func(n int) []byte {
			claim.end = start.after(data, lead+ends[n-1])
			return claim.encodeProof()
		},
	}}
}

// noteReached follows a put.
func (f *file) noteReached() {
	if f.stream != nil {
		f.stream.reached = f.read.offset
	}
}

// noteSaved returns what can be forgotten now that some entries are saved. Only the
// first so many streams had begun when they were taken.
func (t *tailer) noteSaved(entries []entry, begun int) (below map[string]uint64) {
	saved := make(map[uint64]int64, len(entries))
	for i := range entries {
		e := &entries[i]
		saved[e.Stream] = max(saved[e.Stream], e.Pos)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	c := &t.claims
	below = map[string]uint64{}
	reading := c.reading[:0]
	for i, s := range c.reading {
		offset, isSaved := saved[s.number]
		if !isSaved && i < begun {
			below[streamName(s.number)] = source.AllOfIt
			continue
		}
		if isSaved && offset > s.saved {
			s.saved = offset
			below[streamName(s.number)] = uint64(offset)
		}
		reading = append(reading, s)
	}
	c.reading = reading

	// By then every file has had its turn, and every copy has been looked for.
	isTooLate := t.queue.Len() == 0 && time.Since(c.opened) > goneTime
	waiting := c.inherited[:0]
	for _, in := range c.inherited {
		if _, isSaved := saved[in.stream]; isTooLate && !isSaved {
			below[streamName(in.stream)] = source.AllOfIt
		} else {
			waiting = append(waiting, in)
		}
	}
	c.inherited = waiting
	return below
}
