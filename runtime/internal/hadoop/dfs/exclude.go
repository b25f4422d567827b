package dfs

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// excludeFor is about how long a namenode takes to see that a datanode is dead.
	excludeFor = 10 * time.Minute
	probeTime  = 2 * time.Second
)

// exclusions are the datanodes that new blocks must avoid.
type exclusions struct {
	mu    sync.Mutex
	until map[string]exclusion // by address
}

type exclusion struct {
	node datanode
	end  time.Time
}

func (x *exclusions) add(node datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.until == nil {
		x.until = map[string]exclusion{}
	}
	x.until[node.String()] = exclusion{node, time.Now().Add(excludeFor)}
}

func (x *exclusions) list() (nodes []datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	maps.DeleteFunc(x.until, func(_ string, e exclusion) bool { return time.Now().After(e.end) })
	for _, e := range x.until {
		nodes = append(nodes, e.node)
	}
	return nodes
}

func (x *exclusions) forget(node datanode) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.until, node.String())
}

// excludeSilent finds out who made a pipeline time out, and reports whether it
// did. The first datanode would say, but only after a longer timeout of its own.
func (c *Client) excludeSilent(ctx context.Context, nodes []datanode, cause error) bool {
	if !errors.Is(cause, os.ErrDeadlineExceeded) && !errors.Is(cause, context.DeadlineExceeded) {
		return false
	}
	var (
		probes sync.WaitGroup
		found  atomic.Bool
	)
	for _, node := range nodes {
		probes.Go(func() {
			if !c.answers(ctx, node) {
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
		if c.answers(ctx, node) {
			c.excluded.forget(node)
		}
	}
}

// answers reports whether a datanode hangs up when it is sent nothing, which a
// frozen one does not.
func (c *Client) answers(ctx context.Context, node datanode) bool {
	conn, err := c.dial(ctx, node, time.Now().Add(probeTime))
	if err != nil {
		return false
	}
	defer conn.Close() //nolint:errcheck // Nothing was sent.
	if err = conn.(*net.TCPConn).CloseWrite(); err == nil {
		_, err = io.Copy(io.Discard, conn)
	}
	return err == nil
}
