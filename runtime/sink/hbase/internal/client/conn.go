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

type message = protobuf.Message

func newError(exception message) *Error {
	text, _, _ := strings.Cut(string(exception.Bytes(2)), "\n")
	return &Error{Class: string(exception.Bytes(1)), Text: text}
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
	var head []byte
	if time.Since(c.used) > maxIdle {
		c.close()
	}
	if c.socket == nil {
		if c.socket, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", c.address); err != nil {
			return nil, err
		}
		// Version 0 with simple authentication. With no codec named, cells travel inside the messages.
		hello := message{}.PutBytes(1, message{}.PutText(1, c.user)).PutText(2, "ClientService")
		head = append(binary.BigEndian.AppendUint32([]byte("HBas\x00\x50"), uint32(len(hello))), hello...)
	}
	socket := c.socket
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	c.calls, c.used = c.calls%(1<<30)+1, time.Now()
	header := message{}.PutUint(1, c.calls).PutText(3, method).PutUint(4, 1)
	header = binary.AppendUvarint(append(binary.AppendUvarint(nil, uint64(len(header))), header...), uint64(len(request)))
	head = append(binary.BigEndian.AppendUint32(head, uint32(len(header)+len(request))), header...)
	if _, err := (&net.Buffers{head, request}).WriteTo(socket); err != nil {
		return nil, err
	}

	if _, err := io.ReadFull(socket, head[:4]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head)
	if size > maxReply {
		return nil, errNotHBase
	}
	c.reply = slices.Grow(c.reply[:0], int(size))[:size]
	if _, err := io.ReadFull(socket, c.reply); err != nil {
		return nil, err
	}
	replyHeader, rest, _ := protobuf.Undelimit(c.reply)
	if exception := replyHeader.Bytes(2); exception != nil {
		return nil, newError(exception)
	}
	reply, _, ok := protobuf.Undelimit(rest)
	if !ok || replyHeader.Uint(1) != c.calls {
		return nil, errNotHBase
	}
	return reply, nil
}

var errNotHBase = errors.New("the reply is not one of HBase's")

func (c *conn) close() {
	if c.socket != nil {
		_ = c.socket.Close()
		c.socket = nil
	}
}
