package dfs

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const (
	transferVersion = 28
	opWrite         = 80
	opRead          = 81

	aesCTR = 2 // a CipherSuiteProto
)

// datanode is a DatanodeInfoProto.
type datanode message

func (d datanode) port() uint64 { return message(d).Bytes(1).Uint(4) }

// address is by IP, or by name.
func (d datanode) address(byName bool) string {
	id := message(d).Bytes(1)
	if byName {
		return id.Text(2) + ":" + strconv.FormatUint(d.port(), 10)
	}
	return net.JoinHostPort(id.Text(1), strconv.FormatUint(d.port(), 10))
}

func (d datanode) String() string { return d.address(false) }

// located is a LocatedBlockProto.
type located message

func (b located) block() message { return message(b).Bytes(1) }
func (b located) token() message { return message(b).Bytes(5) }

func (b located) nodes() (nodes []datanode) {
	for _, node := range message(b).All(3) {
		nodes = append(nodes, datanode(node))
	}
	return nodes
}

// link is a connection to a datanode.
type link struct {
	conn net.Conn
	in   *bufio.Reader
	// protect appends what goes on the wire for p. It is nil if that is p itself.
	protect func(dst, p []byte) []byte
}

func (l *link) send(parts *net.Buffers) error {
	if l.protect == nil {
		_, err := parts.WriteTo(l.conn)
		return err
	}
	wire := scratch.Get()
	defer wire.Release()
	for _, p := range *parts {
		wire.B = l.protect(wire.B, p)
	}
	_, err := l.conn.Write(wire.B)
	return err
}

func (l *link) close() { _ = l.conn.Close() } // What matters has been acknowledged.

func (c *Client) dial(ctx context.Context, node datanode, deadline time.Time) (net.Conn, error) {
	dialer := net.Dialer{Deadline: deadline}
	conn, err := dialer.DialContext(ctx, "tcp", node.address(c.conf.Is("dfs.client.use.datanode.hostname", "true")))
	if err == nil {
		err = conn.SetDeadline(deadline)
	}
	return conn, err
}

// credentials are what a datanode is to be shown. With no protections, nothing is.
type credentials struct {
	user, password string
	protections    []kerberos.Protection
	cipher         string // that the site asks for, if any
	aesBits        int64  // likewise
}

func (c *Client) credentials(ctx context.Context, b located, node datanode) (credentials, error) {
	encode := base64.StdEncoding.EncodeToString
	who := credentials{cipher: c.conf.Get("dfs.encrypt.data.transfer.algorithm"), aesBits: c.aesBits}
	defaults, err := c.serverDefaults(ctx)
	switch encrypts := defaults.Uint(6) != 0; {
	case err != nil:
		return credentials{}, err
	case encrypts:
		key := c.wireKey.Load()
		if key == nil || int64(key.Uint(5)) < time.Now().Add(time.Minute).UnixMilli() {
			reply, err := c.call(ctx, "getDataEncryptionKey", nil)
			if err != nil {
				return credentials{}, err
			}
			key = new(reply.Bytes(1))
			c.wireKey.Store(key)
		}
		who.user = fmt.Sprintf("%d %s %s", int32(key.Uint(1)), key.Text(2), encode(key.Bytes(3)))
		who.password = encode(key.Bytes(4))
		who.protections = []kerberos.Protection{kerberos.Privacy}
		// Where the namenode and this host differ, the stronger one counts.
		if cipher := key.Text(6); cipher != "" && !strings.EqualFold(who.cipher, tripleDES) {
			who.cipher = cipher
		}
		return who, nil
	case c.user.login == nil, c.simple.Load(), node.port() < 1024, len(b.token().Bytes(1)) == 0:
		return credentials{}, nil
	}
	who.user = encode(b.token().Bytes(1))
	who.password = encode(b.token().Bytes(2))
	who.protections = c.transfer
	return who, nil
}

// request asks a datanode for an operation on a block, and returns its
// BlockOpResponseProto, also with an error. The link's deadline is set.
func (c *Client) request(ctx context.Context, node datanode, who credentials, op byte, b located, fields message) (*link, message, error) {
	conn, err := c.dial(ctx, node, time.Now().Add(c.timeout))
	if err != nil {
		return nil, nil, err
	}
	defer interrupt(ctx, conn)()
	l := &link{conn: conn, in: bufio.NewReaderSize(conn, 256)}
	if who.protections != nil {
		if err = l.authenticate(who); err != nil {
			c.wireKey.Store(nil) // It may be one that the datanodes have dropped.
		}
	}
	var response message
	if err == nil {
		header := message{}.PutBytes(1, message{}.PutBytes(1, b.block()).PutBytes(2, b.token())).PutText(2, c.name)
		err = l.send(&net.Buffers{protobuf.Delimit([]byte{0, transferVersion, op}, append(message{}.PutBytes(1, header), fields...))})
	}
	if err == nil {
		response, err = readDelimited(l.in, nil)
	}
	if err == nil && response.Uint(1) != 0 {
		err = fmt.Errorf("status %d %s", response.Uint(1), response.Text(5))
	}
	if err != nil {
		c.defaults.Store(nil) // The cluster may have begun, or ceased, to encrypt.
		l.close()
		return nil, response, err
	}
	return l, response, nil
}

// exchange sends a DataTransferEncryptorMessageProto and reads one.
func (l *link) exchange(prefix string, fields message) (message, error) {
	if _, err := l.conn.Write(protobuf.Delimit([]byte(prefix), append(message{}.PutUint(1, 0), fields...))); err != nil {
		return nil, err
	}
	reply, err := readDelimited(l.in, nil)
	if err == nil && reply.Uint(1) != 0 {
		err = errors.New(reply.Text(3))
	}
	return reply, err
}

func (l *link) authenticate(who credentials) error {
	challenge, err := l.exchange("\xde\xad\xbe\xef", message{}.PutBytes(2, nil))
	if err != nil {
		return err
	}
	d, response, err := answerDigest(challenge.Text(2), who)
	if err != nil {
		return err
	}
	last, err := l.exchange("", message{}.PutText(2, response).PutBytes(4, message{}.PutUint(1, aesCTR)))
	if err != nil {
		return err
	}
	if !hmac.Equal([]byte(directives(last.Text(2))["rspauth"]), []byte(d.proof)) {
		return errors.New("it could not prove that it belongs to the cluster")
	}
	wire := l.in
	option := last.Bytes(4)
	if option == nil && d.protection == kerberos.Privacy {
		if err := who.checkAES(nil, 0); err != nil {
			return err
		}
	}
	if option != nil && d.protection == kerberos.Privacy {
		var streams [2]cipher.Stream // to the datanode, and from it
		for i := range streams {
			key, err := d.unwrap(option.Bytes(2 + 2*i))
			if err == nil {
				err = who.checkAES(option, 8*len(key))
			}
			if err == nil {
				streams[i], err = newCTR(key, option.Bytes(3+2*i), 0)
			}
			if err != nil {
				return err
			}
		}
		l.protect = func(dst, p []byte) []byte { return appendXOR(dst, p, streams[0]) }
		l.readFrom(cipher.StreamReader{S: streams[1], R: wire})
	} else if d.protection != kerberos.Authentication {
		l.protect = func(dst, p []byte) []byte {
			for part := range slices.Chunk(p, 32<<10) {
				lengthAt := len(dst)
				dst = d.wrap(append(dst, 0, 0, 0, 0), part)
				binary.BigEndian.PutUint32(dst[lengthAt:], uint32(len(dst)-lengthAt-4))
			}
			return dst
		}
		l.readFrom(&pieces{next: func() ([]byte, error) {
			token, err := readFrame(wire)
			if err != nil {
				return nil, err
			}
			return d.unwrap(token)
		}})
	}
	return nil
}

func (l *link) readFrom(r io.Reader) { l.in = bufio.NewReaderSize(r, 256) }

// newCTR returns the AES key stream from an offset on.
func newCTR(key, iv []byte, offset int64) (cipher.Stream, error) {
	block, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize {
		return nil, errMalformed
	}
	counter, carry := slices.Clone(iv), uint64(offset/aes.BlockSize)
	for i := len(counter) - 1; i >= 0; i-- {
		carry += uint64(counter[i])
		counter[i], carry = byte(carry), carry>>8
	}
	stream, skipped := cipher.NewCTR(block, counter), make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream, nil
}

func appendXOR(dst, p []byte, stream cipher.Stream) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(p))[:start+len(p)]
	stream.XORKeyStream(dst[start:], p)
	return dst
}
