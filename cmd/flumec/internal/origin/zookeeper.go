package origin

import (
	"context"
	"fmt"
	"io"
	"log"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/flumec/flumec/compiler"
)

// ZooKeeper is the data of one node, which is watched until ctx ends. The
// ensemble is host:port,... and may end in a /root.
func ZooKeeper(ctx context.Context, ensemble, node string, interval time.Duration) (Set, error) {
	servers, root, _ := strings.Cut(ensemble, "/")
	node = path.Join("/", root, node)
	conn, _, err := zk.Connect(strings.Split(strings.ReplaceAll(servers, " ", ""), ","), timeout, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return Set{}, fmt.Errorf("ZooKeeper at %s: %w", servers, err)
	}
	context.AfterFunc(ctx, conn.Close)

	nudge := make(chan struct{}, 1)
	var watching atomic.Bool // A watch fires once, and the client keeps each until then.
	get := func() ([]byte, error) {
		if watching.Load() {
			data, _, err := conn.Get(node)
			return data, err
		}
		data, _, fired, err := conn.GetW(node)
		if err == nil {
			watching.Store(true)
			go func() {
				<-fired
				watching.Store(false)
				select {
				case nudge <- struct{}{}:
				default:
				}
			}()
		}
		return data, err
	}
	read := func(ctx context.Context) (compiler.File, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		ctx, done := context.WithCancelCause(ctx)
		defer done(nil)
		got := make(chan []byte, 1)
		go func() {
			if data, err := get(); err != nil {
				done(err)
			} else {
				got <- data
			}
		}()
		select {
		case data := <-got:
			return compiler.File{Name: "zookeeper:" + node, Data: data}, nil
		case <-ctx.Done():
			return compiler.File{}, fmt.Errorf("node %s of ZooKeeper at %s: %w", node, servers, context.Cause(ctx))
		}
	}
	return Set{Origins: []Origin{read}, Interval: interval, Nudge: nudge}, nil
}
