package broker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

// stagger is how long one broker has to answer before the next is tried as well.
const stagger = 300 * time.Millisecond

// Cluster knows how to reach a cluster. Conn is safe for concurrent use; the
// other methods belong to one goroutine.
type Cluster struct {
	settings  client.Connection
	seeds     []string
	zooKeeper client.ZooKeeper // used when there are no seeds
	known     []string         // the brokers in the last metadata
	any       *Conn

	created, closed, failed *atomic.Int64
}

// NewCluster checks the settings and loads the credentials. It connects to nothing.
func NewCluster(env *component.Env, servers []string, zooKeeper client.ZooKeeper, settings client.Connection) (*Cluster, error) {
	c := &Cluster{
		settings: settings, zooKeeper: zooKeeper,
		created: env.Counter("ConnectionCreatedCount"), closed: env.Counter("ConnectionClosedCount"), failed: env.Counter("ConnectionFailedCount"),
	}
	for _, server := range servers {
		address, err := client.Address(server)
		if err != nil {
			return nil, err
		}
		c.seeds = append(c.seeds, address)
	}
	if len(servers) == 0 && zooKeeper == nil {
		return nil, errors.New("kafka.bootstrap.servers names no broker")
	}
	if settings.TLS != nil {
		if err := settings.TLS.Load(env.Properties); err != nil {
			return nil, err
		}
	}
	if settings.SASL != nil {
		if err := settings.SASL.Load(settings.Login, env.Properties); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Conn returns a connection of the caller's own.
func (c *Cluster) Conn(address string) *Conn { return &Conn{Address: address, cluster: c} }

// Close ends the connection that Any uses.
func (c *Cluster) Close() { c.any.Close() }

// Any calls ask with a connection to whichever broker answers.
func (c *Cluster) Any(ctx context.Context, ask func(*Conn) error) error {
	var hung string
	var err error
	if c.any != nil {
		if err = ask(c.any); err == nil || c.any.socket != nil {
			return err
		} else if errors.Is(err, ErrHung) {
			hung = c.any.Address
		}
		c.any = nil
	}
	addresses, findErr := c.candidates(ctx)
	if addresses = slices.DeleteFunc(addresses, func(a string) bool { return a == hung }); len(addresses) == 0 {
		return errors.Join(findErr, err)
	}
	if c.any, err = c.first(ctx, addresses); err != nil {
		return err
	}
	if err = ask(c.any); errors.Is(err, errClosed) && c.settings.SASL == nil {
		return fmt.Errorf("%w: if this listener needs SASL, set security.protocol", err)
	}
	return err
}

func (c *Cluster) candidates(ctx context.Context) (addresses []string, err error) {
	if addresses = c.seeds; len(addresses) == 0 {
		addresses, err = c.zooKeeper.Brokers(ctx, c.settings.Protocol)
	}
	addresses = slices.Compact(slices.Sorted(slices.Values(slices.Concat(addresses, c.known))))
	rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	return addresses, err
}

// first returns the connection that is made soonest.
func (c *Cluster) first(ctx context.Context, addresses []string) (winner *Conn, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn *Conn
		err  error
	}
	done := make(chan attempt)
	for running, rest := 0, addresses; running > 0 || len(rest) > 0; {
		var next <-chan time.Time
		if len(rest) > 0 {
			go func(conn *Conn) {
				_, err := conn.Version(ctx, protocol.Metadata)
				done <- attempt{conn, err}
			}(c.Conn(rest[0]))
			running, rest, next = running+1, rest[1:], time.After(stagger)
		}
		select {
		case <-next:
		case a := <-done:
			running--
			if a.err == nil && winner == nil {
				winner, rest = a.conn, nil
				cancel()
				continue
			}
			// A wrong password says more than a neighbour that is down.
			if a.conn.Close(); err == nil || unreachable(err) && a.err != nil {
				err = a.err
			}
		}
	}
	if winner != nil {
		return winner, nil
	} else if len(addresses) > 1 {
		err = fmt.Errorf("none of %d addresses works; %w", len(addresses), err)
	}
	return nil, err
}

func unreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || errors.Is(err, ErrHung)
}

// Probe logs in to some broker, and fails if one of the topics is forbidden. It
// creates none, and one that does not exist yet is no fault.
func (c *Cluster) Probe(ctx context.Context, topics ...string) error {
	return c.Any(ctx, func(conn *Conn) error {
		view, err := c.Metadata(ctx, conn, append([]string{}, topics...), false)
		for name, topic := range view {
			if errors.Is(topic.Err, TopicAuthorizationFailed) {
				return fmt.Errorf("topic %s: %w", name, topic.Err)
			}
		}
		return err
	})
}

// Address joins a host and a port.
func Address(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }
