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
//
// Flag 2, from version 2 of the file channel on, says that the events, encrypted or
// not, follow the put's claims, which are in clear:
//
//	claims    size u32 | each claim
//	claim     stream bytes | proof bytes | start u64 | end u64 | replaces u8
//
// Flag 4, from the same version on, says that the record shared its sync with the one before.
package record
