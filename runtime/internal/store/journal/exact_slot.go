package journal

// exactState is the part of a slot that follows the folders:
//
//	count of epochs | each first position, id
//	count of notes | each sink's name, note
//	the position up to which the holdings have all claims
//	each stream's name, position of its last claim, proof, count of spans, and spans
type exactState struct {
	epochs   []epoch
	notes    map[string][]byte
	heldUpTo uint64
	held     holdings
}

// heldSum is the holdings as they were last encoded.
type heldSum struct {
	encoded []byte // from the position on
	// isOutdated is set if claims were forgotten, or segments may be deleted.
	isOutdated bool
}

// appendExact leaves out what does not fit in a number of bytes. The caller holds j.mu.
func (j *Journal) appendExact(dst []byte, room int) []byte {
	dst = appendNumbers(dst, uint64(len(j.epochs)))
	for _, e := range j.epochs {
		dst = appendNumbers(dst, e.first, e.id)
	}

	withoutNotes := len(dst)
	dst = appendNumbers(dst, uint64(len(j.notes)))
	for sink, note := range j.notes {
		dst = appendText(dst, sink)
		dst = appendText(dst, note)
	}
	if len(dst) > room {
		dst = appendNumbers(dst[:withoutNotes], 0)
	}

	sum := &j.heldSum
	if sum.isOutdated || len(sum.encoded) == 0 || len(dst)+len(sum.encoded) > room {
		sum.encoded = appendNumbers(sum.encoded[:0], j.synced)
		sum.encoded = j.held.appendLatest(sum.encoded, room-len(dst))
		sum.isOutdated = false
	}
	return append(dst, sum.encoded...)
}

// appendLatest leaves out those that were claimed longest ago, if all would not fit.
func (h holdings) appendLatest(dst []byte, room int) []byte {
	without := len(dst)
	for stream, held := range h {
		dst = appendHolding(dst, stream, held)
	}
	if len(dst) <= room {
		return dst
	}
	dst = dst[:without]
	for _, stream := range h.latestFirst() {
		longer := appendHolding(dst, stream, h[stream])
		if len(longer) > room {
			break
		}
		dst = longer
	}
	return dst
}

func appendHolding(dst []byte, stream string, held *holding) []byte {
	dst = appendText(dst, stream)
	dst = appendNumbers(dst, held.claimedAt)
	dst = appendText(dst, held.Proof)
	dst = appendNumbers(dst, uint64(len(held.Spans)))
	var previousEnd uint64
	for _, span := range held.Spans {
		dst = appendNumbers(dst, span.Start-previousEnd, span.End-span.Start)
		previousEnd = span.End
	}
	return dst
}

func parseExact(data []byte) (state exactState, intact bool) {
	state = exactState{notes: map[string][]byte{}, held: holdings{}}
	in := bodyReader{rest: data}
	for left := in.number(); left > 0 && !in.failed; left-- {
		state.epochs = append(state.epochs, epoch{first: in.number(), id: in.number()})
	}
	for left := in.number(); left > 0 && !in.failed; left-- {
		sink := in.text()
		state.notes[sink] = []byte(in.text())
	}
	state.heldUpTo = in.number()
	for len(in.rest) > 0 && !in.failed {
		stream := in.text()
		held := &holding{claimedAt: in.number()}
		held.Proof = []byte(in.text())
		var previousEnd uint64
		for left := in.number(); left > 0 && !in.failed; left-- {
			start := previousEnd + in.number()
			previousEnd = start + in.number()
			held.Spans.Add(start, previousEnd)
		}
		if len(held.Spans) > 0 {
			state.held[stream] = held
		}
	}
	return state, !in.failed
}
