package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const (
	maxReply = 64 << 20
	// maxIdle is below the two minutes after which a server drops a connection.
	maxIdle = time.Minute
)

// Error is an exception of the server's.
type Error struct{ Class, Text string }

type (
	message = protobuf.Message
	fields  = protobuf.Fields
)

// decodeError returns the exception in a field, or nil if there is none. An
// ExceptionResponse and a NameBytesPair have the same fields for one.
func decodeError(f fields, field protobuf.Field) error {
	const (
		classField = 1
		traceField = 2
	)
	if !f.Has(field) {
		return nil
	}
	exception := f.Message(field)
	text, _, _ := strings.Cut(exception.Text(traceField), "\n")
	return &Error{Class: exception.Text(classField), Text: text}
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %.300s", e.Class[strings.LastIndex(e.Class, ".")+1:], strings.TrimPrefix(e.Text, e.Class+": "))
}

// conn is a connection to a region server, with one call at a time.
type conn struct {
	address, user string
	timeout       time.Duration

	socket net.Conn // nil until the next call
	used   time.Time
	calls  uint64
	reply  []byte

	// The next Multi request, and the rows in it by region.
	request []byte
	regions []*region
}

// call returns a reply, which is valid until the next call.
func (c *conn) call(ctx context.Context, method string, request []byte) (message, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	reply, err := c.exchange(ctx, method, request)
	if err != nil {
		c.close()
		if ctx.Err() != nil {
			err = fmt.Errorf("no answer: %w", ctx.Err())
		}
		return nil, fmt.Errorf("region server %s: %w", c.address, err)
	}
	return reply, nil
}

func (c *conn) exchange(ctx context.Context, method string, request []byte) (_ message, err error) {
	if time.Since(c.used) > maxIdle {
		c.close()
	}
	var head []byte
	if c.socket == nil {
		dialer := net.Dialer{Timeout: connectTimeout}
		c.socket, err = dialer.DialContext(ctx, "tcp", c.address)
		if err != nil {
			return nil, err
		}
		head = encodeGreeting(c.user)
	}
	socket := c.socket
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()

	c.calls = c.calls%(1<<30) + 1
	c.used = time.Now()
	head = appendCallHead(head, c.calls, method, len(request))
	if _, err := (&net.Buffers{head, request}).WriteTo(socket); err != nil {
		return nil, err
	}
	return c.readReply()
}

// encodeGreeting returns what a connection begins with.
func encodeGreeting(user string) []byte {
	const preamble = "HBas\x00\x50" // version 0, with simple authentication
	const (                         // of a ConnectionHeader
		userField    = 1
		serviceField = 2

		effectiveUserField = 1 // of a UserInformation
	)
	// With no codec named, cells travel inside the messages.
	header := message{}.PutBytes(userField, message{}.PutText(effectiveUserField, user)).PutText(serviceField, "ClientService")
	greeting := binary.BigEndian.AppendUint32([]byte(preamble), uint32(len(header)))
	return append(greeting, header...)
}

// appendCallHead appends all of a call that comes before the bytes of its request.
func appendCallHead(dst []byte, id uint64, method string, requestSize int) []byte {
	const ( // of a RequestHeader
		callIDField     = 1
		methodField     = 3
		hasRequestField = 4
	)
	head := protobuf.Delimit(nil, message{}.PutUint(callIDField, id).PutText(methodField, method).PutBool(hasRequestField, true))
	head = binary.AppendUvarint(head, uint64(requestSize))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(head)+requestSize))
	return append(dst, head...)
}

func (c *conn) readReply() (message, error) {
	var length [4]byte
	if _, err := io.ReadFull(c.socket, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxReply {
		return nil, errNotHBase
	}
	c.reply = slices.Grow(c.reply[:0], int(size))[:size]
	if _, err := io.ReadFull(c.socket, c.reply); err != nil {
		return nil, err
	}

	encoded, rest, err := protobuf.Undelimit(c.reply)
	if err != nil {
		return nil, errNotHBase
	}
	header, err := protobuf.Decode(encoded, decodeReplyHeader)
	if err != nil {
		return nil, errNotHBase
	}
	if header.exception != nil {
		return nil, header.exception
	}
	reply, _, err := protobuf.Undelimit(rest)
	if err != nil || header.callID != c.calls {
		return nil, errNotHBase
	}
	return reply, nil
}

// replyHeader is a ResponseHeader.
type replyHeader struct {
	callID    uint64
	exception error
}

func decodeReplyHeader(f fields) replyHeader {
	const (
		callIDField    = 1
		exceptionField = 2
	)
	return replyHeader{callID: f.Uint(callIDField), exception: decodeError(f, exceptionField)}
}

var errNotHBase = errors.New("the reply is not one of HBase's")

func (c *conn) close() {
	if c.socket != nil {
		_ = c.socket.Close()
		c.socket = nil
	}
}
