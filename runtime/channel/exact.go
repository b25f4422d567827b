package channel

import "slices"

// Exact is a durable channel that stores, together with its events, what it takes to
// repeat none of them after a crash. It is one only if its Limits say so.
//
// On the way in, a put has claims. They are stored in the same record as its events, so
// the channel always knows exactly which events of a source it has had.
//
// On the way out, a commit has a note from its sink, such as the lengths of its files.
// That is stored in the same write as the commit, so a start finds both or neither.
//
// Whatever the channel is not sure of it forgets, which only ever repeats events.
type Exact interface {
	// Holding returns what the puts so far have claimed of a stream, whether or not they
	// are stored yet.
	Holding(stream string) Holding
	// Streams returns the streams that it holds something of.
	Streams() []string
	// Forget drops what it holds of each stream below a position.
	Forget(below map[string]uint64)

	// Stop is the first half of Close: it stores what is put, and takes no more. Sources
	// then save their positions for the last time, and have it forget them.
	Stop() error

	// Note returns a sink's last note, or nil.
	Note(sink string) []byte
	// CommitWithNote is Commit. It copies the note, which replaces the sink's last.
	CommitWithNote(leases []Lease, sink string, note []byte)
	// SyncCommits makes all commits so far survive a power cut.
	SyncCommits() error

	// Epoch returns a number that no other channel has, not even a copy of this one, for
	// the events from a position up to end. It is 0 if there is none.
	Epoch(position uint64) (epoch, end uint64)
}

// Claim says that a put has the channel's share of a span of a stream, such as a file.
type Claim struct {
	Stream string
	Span
	// Replaces is set if the span is all that matters of the stream, and not an addition.
	Replaces bool
	// Proof lets the source make sure, at the next start, that the stream is still the same.
	Proof []byte
}

// Holding is what a channel has had of a stream.
type Holding struct {
	Spans Spans
	Proof []byte // of the last claim
}

// maxSpans bounds a holding with gaps, as a sender that balances its load makes. The
// latest are kept, since those are what a sender repeats.
const maxSpans = 512

// Add applies a claim.
func (h *Holding) Add(c Claim) {
	if c.Replaces {
		h.Spans = h.Spans[:0]
	}
	h.Spans.Add(c.Start, c.End)
	if len(h.Spans) > maxSpans {
		h.Spans = slices.Delete(h.Spans, 0, 1)
	}
	h.Proof = c.Proof
}

// ForgetBelow drops the positions below one.
func (h *Holding) ForgetBelow(position uint64) {
	h.Spans = slices.DeleteFunc(h.Spans, func(s Span) bool { return s.End <= position })
	if len(h.Spans) > 0 {
		h.Spans[0].Start = max(h.Spans[0].Start, position)
	}
}

// Has reports whether the channel has had the event at a position.
func (h Holding) Has(position uint64) bool { return h.Spans.Gap(position).Start != position }
