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
	settings     client.Connection
	seeds        []string
	zooKeeper    client.ZooKeeper // used when there are no seeds
	knownBrokers []string         // those in the last metadata
	anyBroker    *Conn            // the connection that WithAnyBroker last used, or nil

	created, closed, failed *atomic.Int64
}

// NewCluster checks the settings and loads the credentials. It connects to nothing.
func NewCluster(env *component.Env, servers []string, zooKeeper client.ZooKeeper, settings client.Connection) (*Cluster, error) {
	c := &Cluster{
		settings:  settings,
		zooKeeper: zooKeeper,
		created:   env.Counter("ConnectionCreatedCount"),
		closed:    env.Counter("ConnectionClosedCount"),
		failed:    env.Counter("ConnectionFailedCount"),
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

// Close ends the connection that WithAnyBroker uses.
func (c *Cluster) Close() { c.anyBroker.Close() }

// WithAnyBroker calls ask with a connection to whichever broker answers. If the
// connection that served last time breaks, it calls ask again with a new one.
func (c *Cluster) WithAnyBroker(ctx context.Context, ask func(*Conn) error) error {
	var hungAddress string
	var firstErr error
	if conn := c.anyBroker; conn != nil {
		firstErr = ask(conn)
		stillConnected := conn.socket != nil
		if firstErr == nil || stillConnected {
			return firstErr
		}
		if errors.Is(firstErr, ErrHung) {
			hungAddress = conn.Address
		}
		c.anyBroker = nil
	}

	addresses, zooKeeperErr := c.candidates(ctx)
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return address == hungAddress })
	if len(addresses) == 0 {
		return errors.Join(zooKeeperErr, firstErr)
	}
	conn, err := c.connectToFirst(ctx, addresses)
	if err != nil {
		return err
	}
	c.anyBroker = conn
	err = ask(conn)
	if errors.Is(err, errClosed) && c.settings.SASL == nil {
		return fmt.Errorf("%w: if this listener needs SASL, set security.protocol", err)
	}
	return err
}

// candidates returns every address that we know, in random order. There may be
// some though ZooKeeper has failed.
func (c *Cluster) candidates(ctx context.Context) (addresses []string, err error) {
	seeds := c.seeds
	if len(seeds) == 0 {
		seeds, err = c.zooKeeper.Brokers(ctx, c.settings.Protocol)
	}
	addresses = slices.Concat(seeds, c.knownBrokers)
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	return addresses, err
}

// attempt is the outcome of connecting to one address.
type attempt struct {
	conn *Conn
	err  error
}

// connectToFirst returns the connection that is made soonest. It tries the next address when
// one fails or is slow, and waits for all attempts to end, so that it leaves no other open.
func (c *Cluster) connectToFirst(ctx context.Context, addresses []string) (*Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var winner *Conn
	var failure error
	outcomes := make(chan attempt)
	untried := addresses
	running := 0
	for running > 0 || len(untried) > 0 {
		var tryNext <-chan time.Time
		if len(untried) > 0 {
			conn := c.Conn(untried[0])
			untried = untried[1:]
			running++
			go func() {
				_, err := conn.Version(ctx, protocol.Metadata)
				outcomes <- attempt{conn: conn, err: err}
			}()
			tryNext = time.After(stagger)
		}
		select {
		case <-tryNext:
		case outcome := <-outcomes:
			running--
			if outcome.err == nil && winner == nil {
				winner = outcome.conn
				untried = nil
				cancel()
				continue
			}
			outcome.conn.Close()
			// A wrong password says more than a neighbour that is down.
			if failure == nil || isUnreachable(failure) {
				failure = outcome.err
			}
		}
	}
	if winner != nil {
		return winner, nil
	}
	if len(addresses) > 1 {
		return nil, fmt.Errorf("none of %d addresses works; %w", len(addresses), failure)
	}
	return nil, failure
}

func isUnreachable(err error) bool {
	if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Op == "dial" {
		return true
	}
	return errors.Is(err, ErrHung)
}

// Probe logs in to some broker, and fails if one of the topics is forbidden. It
// creates none, and one that does not exist yet is no fault.
func (c *Cluster) Probe(ctx context.Context, topics ...string) error {
	if topics == nil {
		topics = []string{} // Nil would ask for all.
	}
	return c.WithAnyBroker(ctx, func(conn *Conn) error {
		byName, err := c.Metadata(ctx, conn, topics, false)
		if err != nil {
			return err
		}
		for name, topic := range byName {
			if errors.Is(topic.Err, TopicAuthorizationFailed) {
				return fmt.Errorf("topic %s: %w", name, topic.Err)
			}
		}
		return nil
	})
}

// Address joins a host and a port.
func Address(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }
