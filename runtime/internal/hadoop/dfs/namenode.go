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

// namenodes is the connection to whichever namenode is believed to be active.
type namenodes struct {
	addresses []string
	id        [16]byte // with a call's number, it lets a namenode see that the call is a repeat
	calls     atomic.Int32

	turn    chan struct{} // a lock on the rest, which a waiter can give up on
	current int
	conn    *rpcConn
	closed  bool
}

func (n *namenodes) init(addresses []string) {
	n.addresses, n.turn = addresses, make(chan struct{}, 1)
	_, _ = rand.Read(n.id[:]) // It never fails.
}

func (n *namenodes) close() {
	n.turn <- struct{}{}
	defer func() { <-n.turn }()
	if n.closed = true; n.conn != nil {
		n.conn.fail(net.ErrClosed)
	}
}

// connect returns the connection. If that is to a namenode that has failed, it
// moves on to the next.
func (c *Client) connect(ctx context.Context) (*rpcConn, error) {
	n := &c.namenodes
	select {
	case n.turn <- struct{}{}:
		defer func() { <-n.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if n.closed {
		return nil, net.ErrClosed
	}
	if n.conn != nil {
		if n.conn.failure() == nil {
			return n.conn, nil
		}
		if n.conn.shunned.Load() {
			n.current++
		}
	}
	var err error
	address := n.addresses[n.current%len(n.addresses)]
	if n.conn, err = c.dialNamenode(ctx, address); err != nil {
		n.current++
		return nil, fmt.Errorf("namenode %s: %w", address, err)
	}
	c.defaults.Store(nil) // It may have restarted with other settings.
	return n.conn, nil
}

// call calls a method of ClientProtocol. It waits for a failover, as long as the timeout allows.
func (c *Client) call(ctx context.Context, method string, request message) (message, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errSilent)
	defer cancel()
	var (
		n         = &c.namenodes
		number    = n.calls.Add(1) & math.MaxInt32
		uncertain bool
		failures  = make([]string, len(n.addresses)) // the latest round's
	)
	for try := 0; ; try++ {
		conn, err := c.connect(ctx)
		again := len(n.addresses) > 1
		if err == nil {
			var reply message
			if reply, err = conn.call(ctx, number, try, method, request); err == nil {
				return reply, nil
			}
			switch remote, answered := errors.AsType[*Error](err); {
			case !answered:
				uncertain, again = true, again || try < 2 // An idle connection may have been closed just now.
			case remote.Class == "StandbyException", remote.Class == "ObserverRetryOnActiveException":
				conn.shun()
			case remote.Class == "NotReplicatedYetException",
				remote.Class == "RetriableException" && !strings.Contains(remote.Message, "safe mode"):
				again = true
			default:
				return nil, err
			}
			err = fmt.Errorf("namenode %s: %w", conn.address, err)
		}
		round, i := try/len(failures), try%len(failures)
		if ctx.Err() == nil || failures[i] == "" {
			failures[i] = err.Error()
		}
		if again && (i+1 < len(failures) && ctx.Err() == nil || component.Sleep(ctx, min(10*time.Millisecond<<min(round, 6), time.Second/2))) {
			continue
		}
		// The causes are flattened, since none says anything of the file.
		if err = errors.New(strings.Trim(strings.Join(failures, "; "), "; ")); uncertain {
			err = fmt.Errorf("%w: %w", filesystem.ErrUncertain, err)
		}
		return nil, err
	}
}

var errSilent = errors.New("silent for longer than the call timeout")
