package dfstest

import (
	"testing"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

type (
	message = protobuf.Message
	fields  = protobuf.Fields
)

// The field numbers of Hadoop's messages. They are not shared with the client, so that
// a slip there shows here.
const (
	// The frames of a namenode.
	headerCallNumber     = 3
	headerClientID       = 4
	callMethod           = 1
	contextUser          = 2
	userEffectiveName    = 1
	saslState            = 2
	answerCallNumber     = 1
	answerStatus         = 2
	answerExceptionClass = 4
	answerExceptionText  = 5

	// Its methods.
	requestPath       = 1
	abandonBlockPath  = 2
	addBlockExcluded  = 4
	createBlockSize   = 7
	renameTo          = 2
	truncateLength    = 2
	replyResult       = 1
	appendReplyStatus = 2

	// What they carry.
	statusType        = 1
	statusLength      = 3
	statusBlockSize   = 11
	statusFileID      = 13
	locatedFileLength = 1
	locatedFileBlocks = 2
	locatedBlock      = 1
	locatedNodes      = 3
	blockPool         = 1
	blockID           = 2
	blockGeneration   = 3
	blockLength       = 4
	nodeID            = 1
	nodeIDAddress     = 1
	nodeIDPort        = 4

	// The operations of a datanode.
	operationHeader      = 1
	operationHeaderBase  = 1
	baseHeaderBlock      = 1
	writeTargets         = 2
	readOffset           = 2
	readLength           = 3
	responseStatus       = 1
	responseFirstBadLink = 2
	responseReadInfo     = 4
	readInfoChecksum     = 1
	checksumAlgorithm    = 1
	checksumChunkSize    = 2
	packetOffset         = 1
	packetNumber         = 2
	packetDataLength     = 4
	ackNumber            = 1
	ackStatus            = 2
)

// The status of an answer, of an operation and of a packet.
const (
	success = 0
	failure = 1
)

// decode reads what the client has sent, and fails the test if that is damaged.
func decode[T any](t *testing.T, m message, read func(fields) T) T {
	result, err := protobuf.Decode(m, read)
	if err != nil {
		t.Errorf("the client has sent %x: %v", m, err)
	}
	return result
}

// garble leaves all of a message's fields readable, and ends it within one more.
func garble(m message) message {
	const unusedField = 100
	return m.PutHead(unusedField, 1)
}

// portOf reads a DatanodeInfoProto.
func portOf(node fields) int { return int(node.Message(nodeID).Uint(nodeIDPort)) }
