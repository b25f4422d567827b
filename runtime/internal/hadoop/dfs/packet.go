package dfs

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// The bytes of a block travel in packets, to a datanode and from it:
//
//	4 bytes   the length of these four, the checksums and the data
//	2 bytes   the length of the header
//	header    a PacketHeaderProto
//	4 bytes   for each chunk of the data, its checksum
//	data      which begins at the start of a chunk
const (
	payloadLengthSize = 4
	lengthsSize       = payloadLengthSize + 2
	checksumSize      = 4

	// chunkSize is how many bytes this client puts under one checksum.
	chunkSize = 512
	// heartbeatNumber is the number of a packet that is no part of the block.
	heartbeatNumber = -1
)

// The fields of a PacketHeaderProto.
const (
	packetOffsetField     = 1
	packetNumberField     = 2
	packetLastField       = 3
	packetDataLengthField = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// packet is one that is to be sent. Its bytes are repeated and then data.
type packet struct {
	number   int64
	offset   int64  // in the block
	repeated []byte // less than a chunk, which the packet before ended with
	data     []byte
	last     bool // It has no bytes, and ends the block.
}

// appendHead appends all that comes before the packet's bytes.
func (p packet) appendHead(dst []byte) []byte {
	start := len(dst)
	dataLength := len(p.repeated) + len(p.data)
	dst = append(dst, make([]byte, lengthsSize)...)

	headerStart := len(dst)
	dst = message(dst).
		PutFixed64(packetOffsetField, uint64(p.offset)).
		PutFixed64(packetNumberField, uint64(p.number)).
		PutBool(packetLastField, p.last).
		PutFixed32(packetDataLengthField, uint32(dataLength))

	checksumsStart := len(dst)
	dst = p.appendChecksums(dst)

	payloadLength := payloadLengthSize + len(dst) - checksumsStart + dataLength
	binary.BigEndian.PutUint32(dst[start:], uint32(payloadLength))
	binary.BigEndian.PutUint16(dst[start+payloadLengthSize:], uint16(checksumsStart-headerStart))
	return dst
}

func (p packet) appendChecksums(dst []byte) []byte {
	// The first chunk goes on from the repeated bytes, and the others start afresh.
	sum := crc32.Checksum(p.repeated, castagnoli)
	room := chunkSize - len(p.repeated)
	for rest := p.data; len(rest) > 0; {
		n := min(len(rest), room)
		dst = binary.BigEndian.AppendUint32(dst, crc32.Update(sum, castagnoli, rest[:n]))
		rest = rest[n:]
		sum = 0
		room = chunkSize
	}
	return dst
}

// readPacket reads one that a datanode sends. It must have data.
func readPacket(in io.Reader) (checksums, data []byte, err error) {
	var lengths [lengthsSize]byte
	if _, err := io.ReadFull(in, lengths[:]); err != nil {
		return nil, nil, err
	}
	payloadLength := uint64(binary.BigEndian.Uint32(lengths[:]))
	headerLength := uint64(binary.BigEndian.Uint16(lengths[payloadLengthSize:]))
	if payloadLength < payloadLengthSize {
		return nil, nil, errMalformed
	}
	rest, err := readSized(in, headerLength+payloadLength-payloadLengthSize, nil)
	if err != nil {
		return nil, nil, err
	}

	header, payload := rest[:headerLength], rest[headerLength:]
	dataLength, err := protobuf.Decode(header, func(f fields) int64 { return f.Fixed(packetDataLengthField) })
	if err != nil {
		return nil, nil, err
	}
	if dataLength <= 0 || dataLength > int64(len(payload)) {
		return nil, nil, errMalformed
	}
	dataStart := len(payload) - int(dataLength)
	return payload[:dataStart], payload[dataStart:], nil
}

// ack is a PipelineAckProto.
type ack struct {
	number   int64    // of the packet
	statuses []uint64 // one for each datanode, in the pipeline's order
}

// decode uses the memory of the last one again, since there is one for each packet.
func (a *ack) decode(encoded message) error {
	const (
		numberField = 1
		statusField = 2
	)
	*a = ack{statuses: a.statuses[:0]}
	s := protobuf.Scan(encoded)
	for s.Next() {
		switch s.Field() {
		case numberField:
			a.number = s.Signed()
		case statusField:
			a.statuses = append(a.statuses, s.Uint())
		}
	}
	return s.Err()
}

// checksumKind is a ChecksumProto.
type checksumKind struct {
	algorithm uint64
	chunkSize int
}

const (
	checksumAlgorithmField = 1
	checksumChunkSizeField = 2

	// The algorithms. Any other number means that there are no checksums.
	checksumCRC32  = 1
	checksumCRC32C = 2
)

func decodeChecksumKind(f fields) checksumKind {
	return checksumKind{algorithm: f.Uint(checksumAlgorithmField), chunkSize: int(f.Uint(checksumChunkSizeField))}
}

func (k checksumKind) encode() message {
	return message{}.PutUint(checksumAlgorithmField, k.algorithm).PutInt(checksumChunkSizeField, k.chunkSize)
}

// matches reports whether the data of a packet fits its checksums. The chunk size must be positive.
func (k checksumKind) matches(checksums, data []byte) bool {
	var table *crc32.Table
	switch k.algorithm {
	case checksumCRC32:
		table = crc32.IEEETable
	case checksumCRC32C:
		table = castagnoli
	default:
		return true
	}
	for len(data) > 0 {
		chunk := data[:min(len(data), k.chunkSize)]
		if len(checksums) < checksumSize || crc32.Checksum(chunk, table) != binary.BigEndian.Uint32(checksums) {
			return false
		}
		data = data[len(chunk):]
		checksums = checksums[checksumSize:]
	}
	return true
}
