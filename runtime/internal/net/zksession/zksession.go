// Package zksession asks one ZooKeeper server a few questions.
package zksession

import (
	"context"
	"io"
	"log"
	"net"
	"time"

	"github.com/go-zookeeper/zk"
)

const timeout = 10 * time.Second

// Open starts a session that lasts until end is called, or for ten seconds at most.
func Open(ctx context.Context, server string) (_ *zk.Conn, end func(), _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	// The library would hide why it cannot connect, and would try for ever.
	socket, err := (&net.Dialer{}).DialContext(ctx, "tcp", server)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	dial := func(string, string, time.Duration) (net.Conn, error) { return socket, nil }
	session, _, err := zk.Connect([]string{socket.RemoteAddr().String()}, timeout, zk.WithDialer(dial), zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		cancel()
		return nil, nil, err
	}
	return session, func() {
		session.Close()
		cancel()
	}, nil
}
