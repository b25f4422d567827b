package dfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// maxReconnects is how often a call is sent again to a lone namenode that has hung up,
// as one does on a connection that has been idle.
const maxReconnects = 2

// namenodes is the connection to whichever namenode is believed to be active.
type namenodes struct {
	addresses []string

	// Every try of a call has the same clientID and number. Namenodes remember the
	// answers by those, so a call whose answer was lost has no second effect.
	clientID  [16]byte
	callCount atomic.Int32

	lock    chan struct{} // guards the rest. A waiter can give up on it, unlike on a mutex.
	current int           // an index of addresses
	conn    *rpcConn      // nil, or the last one, which may have failed
	closed  bool
}

func newNamenodes(addresses []string) *namenodes {
	n := &namenodes{addresses: addresses, lock: make(chan struct{}, 1)}
	_, _ = rand.Read(n.clientID[:]) // It never fails.
	return n
}

func (n *namenodes) unlock() { <-n.lock }

func (n *namenodes) moveToNext() { n.current = (n.current + 1) % len(n.addresses) }

func (n *namenodes) close() {
	n.lock <- struct{}{}
	defer n.unlock()
	n.closed = true
	if n.conn != nil {
		n.conn.fail(net.ErrClosed)
	}
}

// connect returns the connection, or makes one. It moves on from a namenode that
// cannot be reached, is silent, or is not the active one.
func (c *Client) connect(ctx context.Context) (*rpcConn, error) {
	n := c.namenodes
	select {
	case n.lock <- struct{}{}:
		defer n.unlock()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if n.closed {
		return nil, net.ErrClosed
	}
	if n.conn != nil {
		if n.conn.isAlive() {
			return n.conn, nil
		}
		if n.conn.wrongNamenode.Load() {
			n.moveToNext()
		}
		n.conn = nil
	}

	address := n.addresses[n.current]
	conn, err := c.dialNamenode(ctx, address)
	if err != nil {
		n.moveToNext()
		return nil, fmt.Errorf("namenode %s: %w", address, err)
	}
	n.conn = conn
	c.defaults.Store(nil) // It may have restarted with other settings.
	return conn, nil
}

// outcome is how one try of a call has ended.
type outcome int

const (
	answered    outcome = iota // with a reply, or with an exception that is final
	unavailable                // The namenode was not reached, or is not active. Nothing has happened.
	busy                       // It asks to be called again. Nothing has happened.
	unanswered                 // The call may or may not have had its effect.
)

// call calls a method of ClientProtocol. It waits for a failover, as long as the timeout
// allows. If it gives up and a try may have had an effect, the error wraps filesystem.ErrUncertain.
func (c *Client) call(ctx context.Context, method string, request message) (message, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errSilent)
	defer cancel()

	count := len(c.namenodes.addresses)
	number := c.namenodes.callCount.Add(1) & math.MaxInt32 // Negative numbers have other meanings.
	failures := make([]string, count)                      // A round is one try for each namenode. These are the latest round's.
	uncertain := false
	for try := 0; ; try++ {
		reply, result, err := c.tryCall(ctx, rpcCall{number: number, try: try, method: method, request: request})
		if result == answered {
			return reply, err
		}
		if result == unanswered {
			uncertain = true
		}
		round, place := try/count, try%count
		// The timeout's own error says less than one from the round before.
		if ctx.Err() == nil || failures[place] == "" {
			failures[place] = err.Error()
		}

		mayPass := count > 1 || result == busy || result == unanswered && try < maxReconnects
		if !mayPass {
			return nil, callFailure(failures, uncertain)
		}
		if roundIsOver := place == count-1; roundIsOver {
			component.Sleep(ctx, pauseAfter(round))
		}
		if ctx.Err() != nil {
			return nil, callFailure(failures, uncertain)
		}
	}
}

func (c *Client) tryCall(ctx context.Context, call rpcCall) (message, outcome, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, unavailable, err
	}
	reply, err := conn.call(ctx, call)
	if err == nil {
		return reply, answered, nil
	}

	var result outcome
	exception, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		result = unanswered
	case exception.meansStandby():
		conn.leaveStandby()
		result = unavailable
	case exception.meansBusy():
		result = busy
	default:
		return nil, answered, err
	}
	return nil, result, fmt.Errorf("namenode %s: %w", conn.address, err)
}

// pauseAfter doubles with each round, from 10 ms to half a second.
func pauseAfter(round int) time.Duration {
	return min(10*time.Millisecond<<min(round, 6), time.Second/2)
}

// callFailure keeps only the text of the causes. None says anything of the call's file,
// so none may pass for fs.ErrNotExist or its kin.
func callFailure(failures []string, uncertain bool) error {
	text := strings.Trim(strings.Join(failures, "; "), "; ")
	if uncertain {
		return fmt.Errorf("%w: %s", filesystem.ErrUncertain, text)
	}
	return errors.New(text)
}
