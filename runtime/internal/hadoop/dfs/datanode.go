package dfs

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// A connection to a datanode serves one operation on one block.
const (
	transferVersion = 28
	opWriteBlock    = 80
	opReadBlock     = 81

	// statusSuccess is a datanode's yes, to an operation and to a packet.
	statusSuccess = 0
)

// datanodeConn is a connection to a datanode, with the protection that its login agreed on.
type datanodeConn struct {
	socket net.Conn
	in     *bufio.Reader // what the datanode sends, in clear
	// protect appends what goes on the wire for p. It is nil if that is p itself.
	protect func(dst, p []byte) []byte
}

// newInput has a small buffer, since each open file has one and it mostly reads acknowledgements.
func newInput(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, 256) }

func (d *datanodeConn) send(parts *net.Buffers) error {
	if d.protect == nil {
		_, err := parts.WriteTo(d.socket)
		return err
	}
	wire := scratch.Get()
	defer wire.Release()
	for _, p := range *parts {
		wire.B = d.protect(wire.B, p)
	}
	_, err := d.socket.Write(wire.B)
	return err
}

func (d *datanodeConn) close() { _ = d.socket.Close() } // What matters has been acknowledged.

// dialDatanode leaves the deadline set on the socket.
func (c *Client) dialDatanode(ctx context.Context, node datanode, deadline time.Time) (net.Conn, error) {
	address := node.ipAddress()
	if c.conf.Is("dfs.client.use.datanode.hostname", "true") {
		address = node.namedAddress()
	}
	dialer := net.Dialer{Deadline: deadline}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if err := socket.SetDeadline(deadline); err != nil {
		_ = socket.Close() // The error says more.
		return nil, err
	}
	return socket, nil
}

// startOperation connects, logs in, and asks for an operation. If the datanode refuses,
// its response comes with the error. The socket's deadline is still set afterwards.
func (c *Client) startOperation(ctx context.Context, node datanode, login credentials, operation []byte) (*datanodeConn, operationResponse, error) {
	socket, err := c.dialDatanode(ctx, node, time.Now().Add(c.timeout))
	if err != nil {
		return nil, operationResponse{}, err
	}
	stop := closeOnCancel(ctx, socket)
	defer stop()

	conn := &datanodeConn{socket: socket, in: newInput(socket)}
	response, err := c.requestOperation(conn, login, operation)
	if err != nil {
		c.defaults.Store(nil) // The cluster may have begun, or ceased, to encrypt.
		conn.close()
		return nil, response, err
	}
	return conn, response, nil
}

func (c *Client) requestOperation(conn *datanodeConn, login credentials, operation []byte) (operationResponse, error) {
	if login.isNeeded() {
		if err := conn.logIn(login); err != nil {
			c.transferKey.Store(nil) // It may be one that the datanodes have dropped.
			return operationResponse{}, err
		}
	}
	if err := conn.send(&net.Buffers{operation}); err != nil {
		return operationResponse{}, err
	}
	encoded, err := readDelimited(conn.in, nil)
	if err != nil {
		return operationResponse{}, err
	}
	response, err := protobuf.Decode(encoded, decodeOperationResponse)
	if err != nil {
		return operationResponse{}, err
	}
	if response.status != statusSuccess {
		return response, fmt.Errorf("status %d %s", response.status, response.text)
	}
	return response, nil
}

// encodeOperation puts a version of two bytes and the operation's code before a request.
func encodeOperation(code byte, request message) []byte {
	return protobuf.Delimit([]byte{0, transferVersion, code}, request)
}

// operationHeader is a ClientOperationHeaderProto, with which each request begins.
type operationHeader struct {
	block block
	token blockToken
	owner string
}

func (h operationHeader) encode() message {
	const (
		baseField  = 1
		ownerField = 2
	)
	const ( // of a BaseHeaderProto
		blockField = 1
		tokenField = 2
	)
	base := message{}.PutBytes(blockField, h.block.encode()).PutBytes(tokenField, h.token.encoded)
	return message{}.PutBytes(baseField, base).PutText(ownerField, h.owner)
}

// operationResponse is a BlockOpResponseProto.
type operationResponse struct {
	status       uint64
	text         string
	firstBadLink string       // of a write: the address of the datanode that could not be reached
	checksum     checksumKind // of a read
}

func decodeOperationResponse(f fields) operationResponse {
	const (
		statusField       = 1
		firstBadLinkField = 2
		readInfoField     = 4
		textField         = 5

		checksumField = 1 // of a ReadOpChecksumInfoProto
	)
	return operationResponse{
		status:       f.Uint(statusField),
		text:         f.Text(textField),
		firstBadLink: f.Text(firstBadLinkField),
		checksum:     decodeChecksumKind(f.Message(readInfoField).Message(checksumField)),
	}
}
