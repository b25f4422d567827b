package dfs

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

// lastWordsTime is how long a namenode that no longer reads has to say why.
const lastWordsTime = 100 * time.Millisecond

// rpcConn carries concurrent calls to one namenode. A goroutine reads the answers, and
// hands each to the call that has its number.
//
// Each waiting call gets exactly one answer: the namenode's, or the error that has ended
// the connection. Whoever gives it removes the call from waiting.
type rpcConn struct {
	address  string
	clientID []byte
	socket   net.Conn
	in       io.Reader // what the namenode sends, in clear
	// wrongNamenode is set before the connection ends, if the next must go to another one.
	wrongNamenode atomic.Bool

	sending sync.Mutex
	layer   *kerberos.Layer // nil unless messages are wrapped

	mu      sync.Mutex
	waiting map[int32]chan rpcAnswer // by the call's number
	err     error                    // why the connection has ended
}

// dialNamenode connects and logs in.
func (c *Client) dialNamenode(ctx context.Context, address string) (*rpcConn, error) {
	// One silent namenode must leave time for the others.
	share := c.timeout / time.Duration(len(c.namenodes.addresses))
	ctx, cancel := context.WithTimeout(ctx, share)
	defer cancel()

	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	r := &rpcConn{
		address:  address,
		clientID: c.namenodes.clientID[:],
		socket:   socket,
		in:       bufio.NewReader(socket),
		waiting:  map[int32]chan rpcAnswer{},
	}
	stop := closeOnCancel(ctx, socket)
	err = c.greet(r)
	inTime := stop()
	if !inTime {
		err = errSilent
	}
	if err != nil {
		_ = socket.Close() // The error says more.
		return nil, err
	}
	go r.readAnswers()
	return r, nil
}

// greet opens the conversation, logs in if the user has a login, and says who is calling.
func (c *Client) greet(r *rpcConn) (err error) {
	hasLogin := c.user.login != nil
	if _, err := r.socket.Write(encodePreamble(hasLogin)); err != nil {
		return err
	}
	kerberized := false
	if hasLogin {
		kerberized, err = c.negotiate(r)
		if err != nil {
			return err
		}
		c.noKerberos.Store(!kerberized)
	}
	caller, err := c.user.introduce(kerberized)
	if err != nil {
		return err
	}
	return r.send(encodeFrame(r.clientID, contextCall, noTry, encodeConnectionContext(caller)))
}

func (r *rpcConn) send(frame []byte) error {
	// Wrapped messages are numbered, so they must be written in the order of their wrapping.
	r.sending.Lock()
	defer r.sending.Unlock()
	if r.layer != nil {
		token, err := r.layer.Wrap(frame)
		if err != nil {
			return err
		}
		frame = r.saslFrame(saslRequest{state: saslWrap, token: token})
	}
	_, err := r.socket.Write(frame)
	return err
}

// call makes one try, and waits for its answer.
func (r *rpcConn) call(ctx context.Context, call rpcCall) (message, error) {
	waiter, err := r.expect(call.number)
	if err != nil {
		return nil, err
	}
	// A namenode that lets one call time out is of no use to the others.
	stop := context.AfterFunc(ctx, func() { r.fail(context.Cause(ctx)) })
	defer stop()

	if err := r.send(call.encode(r.clientID)); err != nil {
		timer := time.AfterFunc(lastWordsTime, func() { r.fail(err) })
		defer timer.Stop()
	}
	answer := <-waiter
	return answer.reply, answer.err
}

// expect returns where the answer to a call will come.
func (r *rpcConn) expect(number int32) (<-chan rpcAnswer, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return nil, r.err
	}
	waiter := make(chan rpcAnswer, 1) // So nobody waits to give the answer.
	r.waiting[number] = waiter
	return waiter, nil
}

func (r *rpcConn) readAnswers() {
	for {
		answer, err := readAnswer(r.in)
		if err != nil {
			r.fail(err)
			return
		}
		r.deliver(answer)
	}
}

func (r *rpcConn) deliver(answer rpcAnswer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if waiter := r.waiting[answer.number]; waiter != nil {
		waiter <- answer
		delete(r.waiting, answer.number)
	}
}

// fail ends the connection and its calls. Only the first cause counts.
func (r *rpcConn) fail(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return
	}
	r.err = cause
	if errors.Is(cause, errSilent) {
		r.wrongNamenode.Store(true)
	}
	_ = r.socket.Close() // Nothing more is expected of it.
	for _, waiter := range r.waiting {
		waiter <- rpcAnswer{err: cause}
	}
	clear(r.waiting)
}

// leaveStandby ends the connection, and has the next one go to another namenode.
func (r *rpcConn) leaveStandby() {
	r.wrongNamenode.Store(true)
	r.fail(errors.New("it is not the active one"))
}

func (r *rpcConn) isAlive() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err == nil
}
