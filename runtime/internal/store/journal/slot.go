package journal

import (
	"encoding/binary"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// A checkpoint file is slots of slotSize bytes, each of which can be read alone:
//
//	slot   preamble | size u32 | checksum u32 | that many bytes of body | unused
//	body   oldest | stored | fingerprint | count of folders | each folder |
//	       serial | exact state, as a text | each span
//	span   its distance from the end of the span before | its length
//
// The numbers in the body are uvarints, and a text is its length and then its bytes.
// The first folder is the checkpoint's own, and the others are data folders. Version 1
// has neither the serial nor the exact state, and its slots are of oldSlotSize.
const (
	slotSize    = 128 << 10
	oldSlotSize = 32 << 10
	// maxExactBytes leaves the spans as much room as they had in version 1.
	maxExactBytes  = slotSize - oldSlotSize
	slotSizeAt     = record.PreambleSize
	slotChecksumAt = slotSizeAt + 4
	slotBodyAt     = slotChecksumAt + 4
	maxSpanBytes   = 2 * binary.MaxVarintLen64
)

// snapshot is what a slot says of a journal. It stays true for ever, though a later one says more.
type snapshot struct {
	// Segments held the positions from oldest up to stored, and those were synced.
	oldest, stored uint64
	// flumeFingerprint names the backlog that the positions below firstOwnPosition refer to.
	flumeFingerprint string
	checkpointDir    string
	dataDirs         []string // all that may have segments
	delivered        channel.Spans
	slot             int64  // that it was read from; both of version 1 lie in the first
	serial           uint64 // counts the snapshots
	exact            []byte // see exactState; empty in a copy
}

// appendSlot appends a slot, without its unused bytes. The slot lists as many of the
// given spans as fit, and the others are returned.
func (s *snapshot) appendSlot(dst []byte, spans channel.Spans) (_ []byte, leftOut channel.Spans) {
	start := len(dst)
	dst = record.AppendPreambleOf(dst, formatVersion)
	dst = append(dst, make([]byte, slotBodyAt-slotSizeAt)...) // filled in below

	dst = binary.AppendUvarint(dst, s.oldest)
	dst = binary.AppendUvarint(dst, s.stored)
	dst = appendText(dst, s.flumeFingerprint)
	dst = binary.AppendUvarint(dst, uint64(1+len(s.dataDirs)))
	dst = appendText(dst, s.checkpointDir)
	for _, dir := range s.dataDirs {
		dst = appendText(dst, dir)
	}
	dst = binary.AppendUvarint(dst, s.serial)
	dst = appendText(dst, s.exact)
	var previousEnd uint64
	for len(spans) > 0 && len(dst)-start+maxSpanBytes <= slotSize {
		span := spans[0]
		dst = binary.AppendUvarint(dst, span.Start-previousEnd)
		dst = binary.AppendUvarint(dst, span.End-span.Start)
		previousEnd = span.End
		spans = spans[1:]
	}

	slot := dst[start:]
	body := slot[slotBodyAt:]
	binary.LittleEndian.PutUint32(slot[slotSizeAt:], uint32(len(body)))
	binary.LittleEndian.PutUint32(slot[slotChecksumAt:], record.Checksum(body))
	return dst, spans
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendText[T string | []byte](dst []byte, text T) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(text)))
	return append(dst, text...)
}

// allSlots returns as many slots as it takes to list all that is delivered. They have no
// exact state, since a copy may be far out of date with no sign of that.
func (s snapshot) allSlots() []byte {
	s.exact = nil
	var slots []byte
	spans := s.delivered
	for {
		countBefore := len(spans)
		slots, spans = s.appendSlot(slots, spans)
		noneFits := len(spans) == countBefore // The folders' names fill a slot.
		if len(spans) == 0 || noneFits {
			return slots
		}
		unused := (slotSize - len(slots)%slotSize) % slotSize
		slots = append(slots, make([]byte, unused)...)
	}
}

// parseSlot reports false for a slot that is unused, torn or damaged.
func parseSlot(slot []byte) (snapshot, bool) {
	body, intact := slotBody(slot)
	if !intact || record.VersionOf(slot) == 0 {
		return snapshot{}, false
	}
	in := bodyReader{rest: body}
	var s snapshot
	s.oldest = in.number()
	s.stored = in.number()
	s.flumeFingerprint = in.text()

	folders := in.number()
	if folders == 0 {
		return snapshot{}, false
	}
	s.checkpointDir = in.text()
	for i := uint64(1); i < folders && !in.failed; i++ {
		s.dataDirs = append(s.dataDirs, in.text())
	}
	if record.VersionOf(slot) != 1 {
		s.serial = in.number()
		s.exact = []byte(in.text())
	}

	var previousEnd uint64
	for len(in.rest) > 0 && !in.failed {
		start := previousEnd + in.number()
		end := start + in.number()
		s.delivered.Add(start, end)
		previousEnd = end
	}
	return s, !in.failed
}

func slotBody(slot []byte) (body []byte, intact bool) {
	if len(slot) < slotBodyAt {
		return nil, false
	}
	size := binary.LittleEndian.Uint32(slot[slotSizeAt:])
	checksum := binary.LittleEndian.Uint32(slot[slotChecksumAt:])
	body = slot[slotBodyAt:]
	// A slot of zeros would pass the checksum, with a size of 0.
	if size == 0 || int64(size) > int64(len(body)) {
		return nil, false
	}
	body = body[:size]
	return body, record.Checksum(body) == checksum
}

// bodyReader reads the fields of a slot's body, and remembers a failure for the end.
type bodyReader struct {
	rest   []byte
	failed bool
}

func (r *bodyReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *bodyReader) text() string {
	length := r.number()
	if length > uint64(len(r.rest)) {
		r.failed = true
		return ""
	}
	text := string(r.rest[:length])
	r.rest = r.rest[length:]
	return text
}
