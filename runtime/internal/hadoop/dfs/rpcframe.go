package dfs

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// After a preamble, both ends of a connection to a namenode send frames. A frame is a
// length of four bytes, a header and further messages, each after a length of its own.

const (
	clientProtocol        = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	clientProtocolVersion = 1

	// Frames that are not calls have these numbers, and noTry.
	contextCall = -3
	saslCall    = -33
	noTry       = -1
)

func encodePreamble(withSASL bool) []byte {
	const rpcVersion, serviceClass = 9, 0
	var authentication byte
	if withSASL {
		authentication = saslCall & 0xff
	}
	return append([]byte("hrpc"), rpcVersion, serviceClass, authentication)
}

// encodeFrame puts an RpcRequestHeaderProto before the parts.
func encodeFrame(clientID []byte, number int32, try int, parts ...message) []byte {
	const (
		kindField       = 1
		operationField  = 2
		callNumberField = 3
		clientIDField   = 4
		retryCountField = 5

		kindProtobuf = 2
		finalPacket  = 0
	)
	header := message{}.
		PutUint(kindField, kindProtobuf).
		PutUint(operationField, finalPacket).
		PutSigned(callNumberField, int64(number)).
		PutBytes(clientIDField, clientID).
		PutSigned(retryCountField, int64(try))

	frame := make([]byte, frameLengthSize, 512)
	frame = protobuf.Delimit(frame, header)
	for _, part := range parts {
		frame = protobuf.Delimit(frame, part)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-frameLengthSize))
	return frame
}

// encodeConnectionContext returns an IpcConnectionContextProto.
func encodeConnectionContext(who caller) message {
	const (
		userField     = 2
		protocolField = 3
	)
	const ( // of a UserInformationProto
		effectiveUserField = 1
		realUserField      = 2
	)
	var user, context message
	if who.effective != "" {
		user = user.PutText(effectiveUserField, who.effective)
	}
	if who.real != "" {
		user = user.PutText(realUserField, who.real)
	}
	if user != nil {
		context = context.PutBytes(userField, user)
	}
	return context.PutText(protocolField, clientProtocol)
}

// rpcCall is one try of a call.
type rpcCall struct {
	number  int32
	try     int // from 0
	method  string
	request message
}

func (c rpcCall) encode(clientID []byte) []byte {
	const ( // of a RequestHeaderProto
		methodField   = 1
		protocolField = 2
		versionField  = 3
	)
	header := message{}.
		PutText(methodField, c.method).
		PutText(protocolField, clientProtocol).
		PutUint(versionField, clientProtocolVersion)
	return encodeFrame(clientID, c.number, c.try, header, c.request)
}

// rpcAnswer has either a reply or an error.
type rpcAnswer struct {
	number int32
	reply  message
	err    error
}

// readAnswer reads one frame. An exception that concerns only its call is in the answer.
// After an error that is returned, the connection is of no further use.
func readAnswer(in io.Reader) (rpcAnswer, error) {
	frame, err := readFrame(in)
	if err != nil {
		return rpcAnswer{}, err
	}
	encoded, rest, err := protobuf.Undelimit(frame)
	if err != nil {
		return rpcAnswer{}, errMalformed
	}
	header, err := protobuf.Decode(encoded, decodeAnswerHeader)
	if err != nil {
		return rpcAnswer{}, fmt.Errorf("%w: %w", errMalformed, err)
	}

	switch header.status {
	case rpcSuccess:
		reply, _, err := protobuf.Undelimit(rest)
		if err != nil {
			return rpcAnswer{}, errMalformed
		}
		return rpcAnswer{number: header.number, reply: reply}, nil
	case rpcFatal:
		return rpcAnswer{}, newError(header.exceptionClass, header.exceptionText)
	}
	return rpcAnswer{number: header.number, err: newError(header.exceptionClass, header.exceptionText)}, nil
}

// answerHeader is an RpcResponseHeaderProto.
type answerHeader struct {
	number                        int32
	status                        uint64
	exceptionClass, exceptionText string
}

// Any other status is the failure of one call.
const (
	rpcSuccess = 0
	rpcFatal   = 2
)

func decodeAnswerHeader(f fields) answerHeader {
	const (
		callNumberField     = 1
		statusField         = 2
		exceptionClassField = 4
		exceptionTextField  = 5
	)
	return answerHeader{
		number:         int32(f.Uint(callNumberField)),
		status:         f.Uint(statusField),
		exceptionClass: f.Text(exceptionClassField),
		exceptionText:  f.Text(exceptionTextField),
	}
}
