package dfs

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// excludeFor is about how long a namenode takes to see that a datanode is dead.
	excludeFor   = 10 * time.Minute
	probeTimeout = 2 * time.Second
)

// exclusions are the datanodes that new blocks must avoid. It is safe for concurrent use.
type exclusions struct {
	mu        sync.Mutex
	byAddress map[string]exclusion
}

type exclusion struct {
	node  datanode
	until time.Time
}

func (x *exclusions) add(node datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byAddress == nil {
		x.byAddress = map[string]exclusion{}
	}
	x.byAddress[node.ipAddress()] = exclusion{node: node, until: time.Now().Add(excludeFor)}
}

func (x *exclusions) remove(node datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.byAddress, node.ipAddress())
}

// list returns those that are excluded now, and forgets those whose time is up.
func (x *exclusions) list() (nodes []datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for address, excluded := range x.byAddress {
		if time.Now().After(excluded.until) {
			delete(x.byAddress, address)
			continue
		}
		nodes = append(nodes, excluded.node)
	}
	return nodes
}

// excludeSilent finds out who made a pipeline time out, and reports whether it found
// anyone. The first datanode would say, but only after a longer timeout of its own.
func (c *Client) excludeSilent(ctx context.Context, nodes []datanode, cause error) bool {
	timedOut := errors.Is(cause, os.ErrDeadlineExceeded) || errors.Is(cause, context.DeadlineExceeded)
	if !timedOut {
		return false
	}
	var (
		probes sync.WaitGroup
		found  atomic.Bool
	)
	for _, node := range nodes {
		probes.Go(func() {
			if err := c.probeDatanode(ctx, node); err != nil {
				c.excluded.add(node)
				found.Store(true)
			}
		})
	}
	probes.Wait()
	return found.Load()
}

// readmit ends the exclusion of datanodes that are back, so that a rolling
// restart does not leave new blocks with ever fewer replicas.
func (c *Client) readmit(ctx context.Context) {
	for _, node := range c.excluded.list() {
		if err := c.probeDatanode(ctx, node); err == nil {
			c.excluded.remove(node)
		}
	}
}

// probeDatanode sends nothing, and waits for the datanode to hang up. To connect proves
// too little, since the system accepts connections for a frozen process too.
func (c *Client) probeDatanode(ctx context.Context, node datanode) error {
	socket, err := c.dialDatanode(ctx, node, time.Now().Add(probeTimeout))
	if err != nil {
		return err
	}
	defer socket.Close() //nolint:errcheck // Nothing was sent.
	if err := socket.(*net.TCPConn).CloseWrite(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, socket)
	return err
}
