package record

import (
	"encoding/binary"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

// Where the fields of a header begin, after the magic.
const (
	headerChecksumAt  = 4
	positionAt        = 8
	timeAt            = 16
	countAt           = 24
	sizeAt            = 28
	flagsAt           = 32
	payloadChecksumAt = 36
	headerSize        = 40
)

const (
	magic       = "\xf1\x75\xec\x01"
	flagSealed  = 1
	flagClaimed = 2
	flagJoined  = 4
	// maxPayload lets a size be an int on every system.
	maxPayload = 1<<31 - 1
)

// Header describes a record.
type Header struct {
	Seq     uint64    // the position of the first event
	Time    time.Time // of the put
	Count   int       // of events
	Size    int       // of the payload as stored
	Sealed  bool      // The events are encrypted.
	Claimed bool      // Claims come before them.
	Joined  bool      // It was written before the record ahead of it was synced.

	payloadChecksum uint32
}

// End returns the position just past the record's events.
func (h Header) End() uint64 { return h.Seq + uint64(h.Count) }

// Append appends a record of events. The cipher may be nil.
//
// The record is valid only once Place has been called. The two steps are apart so that
// the costly one can be done before the record's place is known, and need not be done
// again if a failed write moves it to another file.
func Append(dst []byte, events []event.Event, now time.Time, cipher channel.Cipher) []byte {
	return AppendClaimed(dst, events, nil, now, cipher)
}

// AppendClaimed is Append for a put that may have claims.
func AppendClaimed(dst []byte, events []event.Event, claims []channel.Claim, now time.Time, cipher channel.Cipher) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, headerSize)...)
	var flags uint32
	if len(claims) > 0 {
		dst = appendClaims(dst, claims)
		flags |= flagClaimed
	}
	if cipher == nil {
		dst = appendEvents(dst, events)
	} else {
		dst = appendSealed(dst, events, cipher)
		flags |= flagSealed
	}

	header := dst[start : start+headerSize]
	payload := dst[start+headerSize:]
	copy(header, magic)
	binary.LittleEndian.PutUint64(header[timeAt:], uint64(now.UnixMilli()))
	binary.LittleEndian.PutUint32(header[countAt:], uint32(len(events)))
	binary.LittleEndian.PutUint32(header[sizeAt:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(header[flagsAt:], flags)
	binary.LittleEndian.PutUint32(header[payloadChecksumAt:], Checksum(payload))
	return dst
}

// plainBuffers hold payloads until they are encrypted.
var plainBuffers event.Pool

func appendSealed(dst []byte, events []event.Event, cipher channel.Cipher) []byte {
	buffer := plainBuffers.Get()
	defer buffer.Release()
	room := buffer.Spare(event.Size(events))
	plain := appendEvents(room[:0], events)
	return cipher.Seal(dst, plain)
}

// Place completes the record at the start of p with its position, and the offset at
// which it will lie in its file. It may be called again.
func Place(p []byte, position uint64, offset int64) {
	binary.LittleEndian.PutUint64(p[positionAt:], position)
	binary.LittleEndian.PutUint32(p[headerChecksumAt:], headerChecksum(p, offset))
}

// SetJoined comes before Place, and sets the header's Joined.
func SetJoined(p []byte, joined bool) {
	flags := binary.LittleEndian.Uint32(p[flagsAt:]) &^ flagJoined
	if joined {
		flags |= flagJoined
	}
	binary.LittleEndian.PutUint32(p[flagsAt:], flags)
}

// Length returns the bytes of the record at the start of p, header included. It checks
// nothing, so it is only for records that Append has just made.
func Length(p []byte) int { return headerSize + int(binary.LittleEndian.Uint32(p[sizeAt:])) }

// headerChecksum covers the header from its position on, and then the record's offset.
func headerChecksum(p []byte, offset int64) uint32 {
	// This is crc32.Update over the eight bytes of offset. Calling that would move
	// them to the heap, once for each record.
	sum := ^Checksum(p[positionAt:headerSize])
	for range 8 {
		sum = castagnoli[byte(sum)^byte(offset)] ^ sum>>8
		offset >>= 8
	}
	return ^sum
}

// isIntactHeader reports whether p begins with a header that was written at this offset.
func isIntactHeader(p []byte, offset int64) bool {
	return string(p[:len(magic)]) == magic &&
		binary.LittleEndian.Uint32(p[headerChecksumAt:]) == headerChecksum(p, offset) &&
		binary.LittleEndian.Uint32(p[sizeAt:]) <= maxPayload
}

func parseHeader(p []byte) Header {
	return Header{
		Seq:             binary.LittleEndian.Uint64(p[positionAt:]),
		Time:            time.UnixMilli(int64(binary.LittleEndian.Uint64(p[timeAt:]))),
		Count:           int(binary.LittleEndian.Uint32(p[countAt:])),
		Size:            int(binary.LittleEndian.Uint32(p[sizeAt:])),
		Sealed:          binary.LittleEndian.Uint32(p[flagsAt:])&flagSealed != 0,
		Claimed:         binary.LittleEndian.Uint32(p[flagsAt:])&flagClaimed != 0,
		Joined:          binary.LittleEndian.Uint32(p[flagsAt:])&flagJoined != 0,
		payloadChecksum: binary.LittleEndian.Uint32(p[payloadChecksumAt:]),
	}
}
