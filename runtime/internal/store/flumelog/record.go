package flumelog

import (
	"encoding/binary"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// A record is a frame and a payload. The frame is a mark and the payload's
// length. The payload, which may be encrypted, is three protobuf messages with
// their lengths: a header, a body and an empty footer.
const (
	frameSize  = 5
	headerSize = 24 // with its length; all its fields have a fixed size
	peekSize   = 41 // the longest record that is not a put

	markLive    = 0x7f
	markBlanked = 0x00 // by Flume's repair tool
	markUnused  = 0x80 // fills the end of a log
)

// The kinds of record. The first two are also the kinds of transaction.
const (
	kindPut = 1 + iota
	kindTake
	kindRollback
	kindCommit
)

// pointer names an event: the number of a log, and the offset of its put.
type pointer uint64

func at(log int32, offset int64) pointer { return pointer(uint32(log))<<32 | pointer(uint32(offset)) }

func (p pointer) log() int32    { return int32(p >> 32) }
func (p pointer) offset() int64 { return int64(uint32(p)) }

// record is what the first peekSize bytes of a record say.
type record struct {
	size        int64 // with the frame
	blanked     bool
	kind        uint32
	transaction int64
	order       int64   // rises through all the logs of a channel
	event       pointer // of a put or a take
	commits     uint32  // the kind of transaction that a commit ends
}

// The fields of Flume's TransactionEventHeader, Take and Commit messages. All have a
// fixed size, so each tag has a fixed place, and its value follows it.
const (
	headerKindField, headerKindAt               = 1, 1
	headerTransactionField, headerTransactionAt = 2, 6
	headerOrderField, headerOrderAt             = 3, 15

	takeLogField, takeLogAt       = 1, 0
	takeOffsetField, takeOffsetAt = 2, 5
	takeSize                      = 10

	commitKindField, commitKindAt = 1, 0
	commitSize                    = 5

	footerSize = 1 // the length of an empty message
)

// parseHeader reads the header of a decrypted payload. It is also tried at each offset
// of a damaged log, so it looks at the tags before all else.
func parseHeader(p []byte) (r record, ok bool) {
	isHeader := len(p) >= headerSize && p[0] == headerSize-1 &&
		p[headerKindAt] == protobuf.Fixed32Tag(headerKindField) &&
		p[headerTransactionAt] == protobuf.Fixed64Tag(headerTransactionField) &&
		p[headerOrderAt] == protobuf.Fixed64Tag(headerOrderField)
	if !isHeader {
		return r, false
	}
	r.kind = binary.LittleEndian.Uint32(p[headerKindAt+1:])
	r.transaction = int64(binary.LittleEndian.Uint64(p[headerTransactionAt+1:]))
	r.order = int64(binary.LittleEndian.Uint64(p[headerOrderAt+1:]))
	return r, r.kind >= kindPut && r.kind <= kindCommit
}

// parseRecord reads the decrypted start of a payload of the given length. It is
// strict, since Flume's only checksum is that of an event's body.
func parseRecord(p []byte, length int64) (record, bool) {
	r, ok := parseHeader(p)
	if !ok {
		return r, false
	}
	bodySize, n := binary.Uvarint(p[headerSize:])
	if n <= 0 || length-headerSize-int64(n)-footerSize != int64(bodySize) || int64(bodySize) < 0 {
		return r, false
	}
	r.size = frameSize + length
	body := p[headerSize+n:] // and the footer
	switch r.kind {
	case kindTake:
		isTake := bodySize == takeSize && len(body) == takeSize+footerSize &&
			body[takeLogAt] == protobuf.Fixed32Tag(takeLogField) &&
			body[takeOffsetAt] == protobuf.Fixed32Tag(takeOffsetField)
		if !isTake {
			return r, false
		}
		logID := binary.LittleEndian.Uint32(body[takeLogAt+1:])
		offset := binary.LittleEndian.Uint32(body[takeOffsetAt+1:])
		r.event = at(int32(logID), int64(offset))
	case kindCommit:
		isCommit := bodySize == commitSize && len(body) == commitSize+footerSize &&
			body[commitKindAt] == protobuf.Fixed32Tag(commitKindField)
		if !isCommit {
			return r, false
		}
		r.commits = binary.LittleEndian.Uint32(body[commitKindAt+1:])
		ok = r.commits == kindPut || r.commits == kindTake
	case kindRollback:
		ok = bodySize == 0
	case kindPut:
		return r, true
	}
	return r, ok && body[len(body)-1] == 0
}
