package jms

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/jms/provider"
)

const (
	timeout = 15 * time.Second
	// prefetch is how many messages may be unacknowledged, as in ActiveMQ's own client.
	prefetch = 1000
	// linger is how long messages that trickle in are left to gather. Each wakes
	// four goroutines if it comes alone.
	linger = 5 * time.Millisecond
)

// link is a connection, and the messages that came by it and are not yet acknowledged.
type link struct {
	socket   *sharedConn
	conn     *amqp.Conn
	receiver *amqp.Receiver

	mu   sync.Mutex
	owed []span
}

// connect logs in to the first broker that will have it.
func (s *jmsSource) connect(ctx context.Context, clientID string) (*link, error) {
	var errs []error
	for _, b := range s.brokers {
		l, err := s.dial(ctx, b, clientID)
		if err == nil {
			return l, nil
		}
		errs = append(errs, fmt.Errorf("the AMQP broker at %s: %w", b.Address(), err))
	}
	return nil, errors.Join(errs...)
}

func (s *jmsSource) dial(ctx context.Context, b provider.Broker, clientID string) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := (&net.Dialer{}).DialContext(ctx, "tcp", b.Address())
	if err == nil && b.TLS {
		socket, err = s.tls.Handshake(ctx, socket, b.Host)
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	login := amqp.SASLTypeAnonymous()
	if s.config.UserName != "" {
		login = amqp.SASLTypePlain(s.config.UserName, s.password)
	}
	l := &link{socket: &sharedConn{Conn: socket, in: bufio.NewReaderSize(socket, 256<<10)}}
	l.conn, err = amqp.NewConn(ctx, l.socket, &amqp.ConnOptions{ContainerID: clientID, HostName: b.Host, SASLType: login, WriteTimeout: timeout})
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return l, nil
}

// subscribe asks for the destination's messages.
func (s *jmsSource) subscribe(ctx context.Context, l *link) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session, err := l.conn.NewSession(ctx, nil)
	if err != nil {
		return err
	}
	c := &s.config
	options := &amqp.ReceiverOptions{Credit: -1, SourceCapabilities: []string{c.Type}}
	if c.Selector != "" {
		options.Filters = []amqp.LinkFilter{amqp.NewLinkFilter("jms-selector", 0x468C00000004, c.Selector)}
	}
	if c.Durable {
		options.Name, options.SourceDurability, options.SourceExpiryPolicy = c.Subscription, amqp.DurabilityUnsettledState, amqp.ExpiryPolicyNever
	}
	// Artemis goes by the capability, and ActiveMQ Classic by a prefix.
	address := s.destination
	if l.conn.Properties()["product"] == "ActiveMQ" {
		address = c.Type + "://" + address
	}
	if l.receiver, err = session.NewReceiver(ctx, address, options); err != nil {
		return err
	}
	return l.receiver.IssueCredit(s.credit())
}

// credit returns how many messages may be unacknowledged.
func (s *jmsSource) credit() uint32 { return uint32(max(prefetch, 2*s.config.BatchSize)) }

func (l *link) owe(mark source.Mark, ids []uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	after := sort.Search(len(l.owed), func(i int) bool { return l.owed[i].mark > mark })
	l.owed = slices.Insert(l.owed, after, appendSpans(nil, mark, ids)...)
}

// owedUpTo returns how many messages up to a mark are not yet acknowledged.
func (l *link) owedUpTo(mark source.Mark) (count uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.owed {
		if s.mark <= mark {
			count += s.last - s.first + 1
		}
	}
	return count
}

// acknowledge accepts the messages up to a mark, and asks for as many more.
func (l *link) acknowledge(safe source.Mark) error {
	var (
		frames []byte
		count  uint32
	)
	l.mu.Lock()
	for ; len(l.owed) > 0 && l.owed[0].mark <= safe; l.owed = l.owed[1:] {
		frames, count = l.owed[0].appendAccept(frames), count+l.owed[0].last-l.owed[0].first+1
	}
	l.mu.Unlock()
	if count == 0 {
		return nil
	}
	if _, err := l.socket.Write(frames); err != nil {
		return err
	}
	return l.receiver.IssueCredit(count)
}

// roundTrip returns once the broker has dealt with all that was sent.
func (l *link) roundTrip(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := l.conn.NewSession(ctx, nil)
	return err
}

// close leaves the receiver open, since closing that would end a durable subscription.
func (l *link) close() {
	timer := time.AfterFunc(timeout, func() { _ = l.socket.Close() })
	defer timer.Stop()
	_ = l.conn.Close()
}

// sharedConn is a socket that gathers reads, and that both the library and acknowledge write to.
type sharedConn struct {
	net.Conn
	in *bufio.Reader
	// trickling is set if the last read of the socket found little.
	trickling bool

	mu sync.Mutex // for writes
}

func (c *sharedConn) Read(p []byte) (int, error) {
	if c.in.Buffered() > 0 {
		return c.in.Read(p)
	}
	if c.trickling {
		time.Sleep(linger)
	}
	n, err := c.in.Read(p)
	c.trickling = n+c.in.Buffered() < 16<<10
	return n, err
}

// Write takes whole frames. After a failure one may be torn, so nothing can follow.
func (c *sharedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.SetWriteDeadline(time.Now().Add(timeout)) // It fails only where the write does.
	n, err := c.Conn.Write(p)
	if err != nil {
		_ = c.Close()
	}
	return n, err
}
