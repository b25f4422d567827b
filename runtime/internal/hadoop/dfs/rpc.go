package dfs

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const (
	protocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

	// The numbers of calls that are not calls.
	contextCall = -3
	saslCall    = -33

	statusFatal = 2
)

// rpcConn carries concurrent calls to one namenode.
type rpcConn struct {
	address  string
	clientID []byte
	conn     net.Conn
	in       io.Reader
	shunned  atomic.Bool

	writing sync.Mutex
	layer   *kerberos.Layer // nil unless messages are wrapped

	mu      sync.Mutex
	waiting map[int32]chan answer
	err     error
}

type answer struct {
	reply message
	err   error
}

func (c *Client) dialNamenode(ctx context.Context, address string) (*rpcConn, error) {
	// One silent namenode must leave time for the others.
	ctx, cancel := context.WithTimeout(ctx, c.timeout/time.Duration(len(c.namenodes.addresses)))
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	r := &rpcConn{address: address, clientID: c.namenodes.id[:], conn: conn, in: bufio.NewReader(conn), waiting: map[int32]chan answer{}}
	stop := interrupt(ctx, conn)
	if err = r.greet(c); !stop() {
		err = errSilent
	}
	if err != nil {
		_ = conn.Close() // The error says more.
		return nil, err
	}
	go r.listen()
	return r, nil
}

// interrupt closes conn if ctx ends before stop is called.
func interrupt(ctx context.Context, conn net.Conn) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = conn.Close() })
}

func (r *rpcConn) greet(c *Client) error {
	hello := []byte("hrpc\x09\x00\x00")
	if c.user.login != nil {
		hello[6] = saslCall & 0xff
	}
	if _, err := r.conn.Write(hello); err != nil {
		return err
	}
	kerberized := false
	if c.user.login != nil {
		var err error
		kerberized, err = r.negotiate(c)
		if err != nil {
			return err
		}
		c.simple.Store(!kerberized)
	}
	user, err := c.user.information(kerberized)
	if err != nil {
		return err
	}
	var about message
	if user != nil {
		about = about.PutBytes(2, user)
	}
	return r.send(r.frame(contextCall, -1, about.PutText(3, protocol)))
}

// frame returns an RpcRequestHeaderProto and the parts, each with its length, all with their length.
func (r *rpcConn) frame(number int32, try int, parts ...message) []byte {
	const protocolBuffers = 2
	header := message{}.PutUint(1, protocolBuffers).PutUint(2, 0).PutSigned(3, int64(number)).PutBytes(4, r.clientID).PutSigned(5, int64(try))
	p := protobuf.Delimit(make([]byte, 4, 512), header)
	for _, part := range parts {
		p = protobuf.Delimit(p, part)
	}
	binary.BigEndian.PutUint32(p, uint32(len(p)-4))
	return p
}

func (r *rpcConn) send(frame []byte) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.layer != nil {
		token, err := r.layer.Wrap(frame)
		if err != nil {
			return err
		}
		frame = r.frame(saslCall, -1, message{}.PutUint(2, saslWrap).PutBytes(3, token))
	}
	_, err := r.conn.Write(frame)
	return err
}

// receive reads one answer. An error ends the connection.
func receive(in io.Reader) (number int32, a answer, err error) {
	frame, err := readFrame(in)
	if err != nil {
		return 0, a, err
	}
	header, rest, ok := protobuf.Undelimit(frame)
	if !ok {
		return 0, a, errMalformed
	}
	if status := header.Uint(2); status == statusFatal {
		return 0, a, newError(header.Text(4), header.Text(5))
	} else if status != 0 {
		a.err = newError(header.Text(4), header.Text(5))
	} else if a.reply, _, ok = protobuf.Undelimit(rest); !ok {
		return 0, a, errMalformed
	}
	return int32(header.Uint(1)), a, nil
}

func (r *rpcConn) listen() {
	for {
		number, a, err := receive(r.in)
		if err != nil {
			r.fail(err)
			return
		}
		r.mu.Lock()
		if waiter := r.waiting[number]; waiter != nil {
			waiter <- a
			delete(r.waiting, number)
		}
		r.mu.Unlock()
	}
}

func (r *rpcConn) call(ctx context.Context, number int32, try int, method string, request message) (message, error) {
	waiter := make(chan answer, 1)
	r.mu.Lock()
	err := r.err
	r.waiting[number] = waiter
	r.mu.Unlock()
	if err != nil {
		return nil, err
	}
	// A namenode that lets one call time out is of no use to the others.
	defer context.AfterFunc(ctx, func() { r.fail(context.Cause(ctx)) })()
	if err := r.send(r.frame(number, try, message{}.PutText(1, method).PutText(2, protocol).PutUint(3, 1), request)); err != nil {
		// The namenode may have said why it hung up.
		defer time.AfterFunc(100*time.Millisecond, func() { r.fail(err) }).Stop()
	}
	a := <-waiter
	return a.reply, a.err
}

// fail ends the connection and its calls.
func (r *rpcConn) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return
	}
	if r.err = err; errors.Is(err, errSilent) {
		r.shunned.Store(true)
	}
	_ = r.conn.Close() // Nothing more is expected of it.
	for _, waiter := range r.waiting {
		waiter <- answer{err: err}
	}
	clear(r.waiting)
}

// shun ends the connection, and has the next one go to another namenode.
func (r *rpcConn) shun() {
	r.shunned.Store(true)
	r.fail(errors.New("it is not the active one"))
}

func (r *rpcConn) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}
