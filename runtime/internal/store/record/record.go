// Package record is the stored form of a batch of events, which the file
// channel, the saved events and the set-aside store share.
//
// A file is a preamble and then records. Integers are little-endian, and
// checksums are CRC-32C.
//
//	preamble  "flumec\n\x00" | version u32 | checksum of those u32
//	record    magic u32 | header checksum u32 | position u64 | time i64 |
//	          count u32 | size u32 | flags u32 | payload checksum u32 | payload
//
// The header checksum covers the rest of the header, and then the record's offset
// in its file as a u64. So a record that is itself the body of an event is never
// taken for one when a reader searches past damage. The position is that of the
// first event, and the time is of the put, in milliseconds. Flag 1 says that the
// payload is encrypted. The plain payload is count events:
//
//	event     n uvarint | n-1 times (name bytes, value bytes) | body bytes
//	bytes     length uvarint | that many bytes
//
// An n of 0 repeats the headers of the event before.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

// The layout.
const (
	Version      = 1
	PreambleSize = 16
	HeaderSize   = 40
	// MaxSize bounds a payload.
	MaxSize = 1<<31 - 1

	signature  = "flumec\n\x00"
	magic      = "\xf1\x75\xec\x01"
	flagSealed = 1
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Checksum returns the CRC-32C of p.
func Checksum(p []byte) uint32 { return crc32.Checksum(p, castagnoli) }

// AppendPreamble appends the start of a file.
func AppendPreamble(dst []byte) []byte { return AppendPreambleOf(dst, Version) }

// AppendPreambleOf is for a store whose files have reached a later version.
func AppendPreambleOf(dst []byte, version uint32) []byte {
	dst = le.AppendUint32(append(dst, signature...), version)
	return le.AppendUint32(dst, Checksum(dst[len(dst)-PreambleSize+4:]))
}

// CheckPreamble fails if p begins a file of another version. A damaged preamble
// passes, since each record vouches for itself.
func CheckPreamble(p []byte) error { return checkVersion(p, Version) }

func checkVersion(p []byte, newest uint32) error {
	if len(p) < PreambleSize || string(p[:8]) != signature || Checksum(p[:12]) != le.Uint32(p[12:]) {
		return nil
	}
	if version := le.Uint32(p[8:]); version == 0 || version > newest {
		return fmt.Errorf("format version %d, which only a newer flumec reads", version)
	}
	return nil
}

// Header describes a record.
type Header struct {
	Seq    uint64
	Time   time.Time
	Count  int
	Size   int // of the payload as stored
	Sealed bool

	sum uint32
}

// End returns the position just past the record's events.
func (h Header) End() uint64 { return h.Seq + uint64(h.Count) }

// Append appends a record of events, which is valid once Place has been called.
// The cipher may be nil.
func Append(dst []byte, events []event.Event, now time.Time, cipher channel.Cipher) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, HeaderSize)...)
	var flags uint32
	if cipher == nil {
		dst = appendEvents(dst, events)
	} else {
		plain := scratch.Get()
		dst, flags = cipher.Seal(dst, appendEvents(plain.Spare(event.Size(events))[:0], events)), flagSealed
		plain.Release()
	}
	header, payload := dst[start:], dst[start+HeaderSize:]
	copy(header, magic)
	le.PutUint64(header[16:], uint64(now.UnixMilli()))
	le.PutUint32(header[24:], uint32(len(events)))
	le.PutUint32(header[28:], uint32(len(payload)))
	le.PutUint32(header[32:], flags)
	le.PutUint32(header[36:], Checksum(payload))
	return dst
}

var scratch event.Pool

// Place completes the record at the start of p with its position, and the
// offset at which it will lie in its file. It returns the header.
func Place(p []byte, seq uint64, offset int64) Header {
	le.PutUint64(p[8:], seq)
	le.PutUint32(p[4:], headerSum(p, offset))
	return Peek(p)
}

func headerSum(p []byte, offset int64) uint32 {
	// The library's Update would move a small array to the heap.
	sum := ^Checksum(p[8:HeaderSize])
	for range 8 {
		sum = castagnoli[byte(sum)^byte(offset)] ^ sum>>8
		offset >>= 8
	}
	return ^sum
}

// Peek returns the header at the start of p without checking it.
func Peek(p []byte) Header {
	return Header{
		Seq:    le.Uint64(p[8:]),
		Time:   time.UnixMilli(int64(le.Uint64(p[16:]))),
		Count:  int(le.Uint32(p[24:])),
		Size:   int(le.Uint32(p[28:])),
		Sealed: le.Uint32(p[32:])&flagSealed != 0,
		sum:    le.Uint32(p[36:]),
	}
}

func validHeader(p []byte, offset int64) bool {
	return string(p[:4]) == magic && le.Uint32(p[4:]) == headerSum(p, offset) && le.Uint32(p[28:]) <= MaxSize
}

// ErrNoKey says that a record is encrypted and the channel has no keys.
var ErrNoKey = errors.New("the events are encrypted, and the channel has no encryption.* settings")
