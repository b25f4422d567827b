package zookeeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/value/setting"
)

const timeout = 10 * time.Second

type ensemble struct {
	servers []string
	root    string
}

// New returns a reader that connects for each call.
func New(config Config) client.ZooKeeper {
	servers, root, _ := strings.Cut(config.Connect, "/")
	return &ensemble{setting.List(servers, ","), "/" + root}
}

func (e *ensemble) Brokers(ctx context.Context, protocol string) ([]string, error) {
	nodes, err := e.children(ctx, "brokers/ids")
	if err != nil {
		return nil, err
	}
	var addresses []string
	for id, data := range nodes {
		var broker struct {
			Endpoints []string          `json:"endpoints"`
			Protocols map[string]string `json:"listener_security_protocol_map"`
		}
		if err := json.Unmarshal(data, &broker); err != nil {
			return nil, fmt.Errorf("ZooKeeper's entry for broker %s: %w", id, err)
		}
		for _, endpoint := range broker.Endpoints {
			if listener, address, _ := strings.Cut(endpoint, "://"); cmp.Or(broker.Protocols[listener], listener) == protocol {
				addresses = append(addresses, address)
			}
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("ZooKeeper lists %d live brokers under %s, and none with a %s listener",
			len(nodes), path.Join(e.root, "brokers/ids"), protocol)
	}
	return addresses, nil
}

func (e *ensemble) Offsets(ctx context.Context, group, topic string) (map[int32]int64, error) {
	nodes, err := e.children(ctx, "consumers/"+group+"/offsets/"+topic)
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	for name, data := range nodes {
		partition, nameErr := strconv.ParseInt(name, 10, 32)
		offset, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
		if err := errors.Join(nameErr, err); err != nil {
			return nil, fmt.Errorf("ZooKeeper's offset for partition %s of %s: %w", name, topic, err)
		}
		offsets[int32(partition)] = offset
	}
	return offsets, nil
}

// children returns the data of each child of a node, which need not exist.
func (e *ensemble) children(ctx context.Context, node string) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	type result struct {
		nodes map[string][]byte
		err   error
	}
	done := make(chan result, 1)
	go func() {
		nodes, err := e.read(ctx, strings.TrimSuffix(e.root, "/")+"/"+node)
		done <- result{nodes, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		r.err = context.Cause(ctx)
	}
	if r.err != nil {
		return nil, fmt.Errorf("ZooKeeper at %s: %w", strings.Join(e.servers, ","), r.err)
	}
	return r.nodes, nil
}

func (e *ensemble) read(ctx context.Context, node string) (map[string][]byte, error) {
	var dialErr atomic.Pointer[error] // The library says only that no server could be reached.
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := net.DialTimeout(network, address, timeout)
		if err != nil {
			dialErr.Store(&err)
		}
		return conn, err
	}
	conn, _, err := zk.Connect(e.servers, timeout, zk.WithLogger(silence{}), zk.WithDialer(dial), zk.WithHostProvider(&hosts{}))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)

	names, _, err := conn.Children(node)
	if cause := dialErr.Load(); errors.Is(err, zk.ErrNoServer) && cause != nil {
		return nil, *cause
	} else if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("%s: %w", node, err)
	}
	nodes := map[string][]byte{}
	for _, name := range names {
		switch data, _, err := conn.Get(node + "/" + name); {
		case err == nil:
			nodes[name] = data
		case !errors.Is(err, zk.ErrNoNode):
			return nil, fmt.Errorf("%s/%s: %w", node, name, err)
		}
	}
	return nodes, nil
}

type silence struct{}

func (silence) Printf(string, ...any) {}

// hosts gives out the servers in turn. The library's own list fails as a whole
// when one name does not resolve.
type hosts struct {
	servers []string
	tried   int
}

func (h *hosts) Init(servers []string) error {
	h.servers = servers
	return nil
}

func (h *hosts) Len() int   { return len(h.servers) }
func (h *hosts) Connected() {}

func (h *hosts) Next() (server string, retryStart bool) {
	i := h.tried % len(h.servers)
	h.tried++
	return h.servers[i], i == 0 && h.tried > 1
}
