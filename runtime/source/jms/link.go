package jms

import (
	"context"
	"errors"
	"fmt"
	"net"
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
	socket   *bufferedConn
	conn     *amqp.Conn
	receiver *amqp.Receiver
	owed     owed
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
	l := &link{socket: newBufferedConn(socket)}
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
	return l.receiver.IssueCredit(uint32(s.credit()))
}

// credit returns how many messages may be unacknowledged.
func (s *jmsSource) credit() int { return max(prefetch, 2*s.config.BatchSize) }

// acknowledge accepts the messages up to a mark, and asks for as many more.
func (l *link) acknowledge(safe source.Mark) error {
	messages := l.owed.takeUpTo(safe)
	if len(messages) == 0 {
		return nil
	}
	// The library accepts one message at a time, and has written its frame when it returns.
	// Holding back all but the last frame sends them in one system call.
	defer l.socket.holdWrites.Store(false)
	for i, m := range messages {
		l.socket.holdWrites.Store(i < len(messages)-1)
		// A stop must not cut this short, or the broker would send delivered messages
		// again. The connection's WriteTimeout bounds the wait.
		if err := l.receiver.AcceptMessage(context.Background(), m); err != nil {
			return err
		}
	}
	return l.receiver.IssueCredit(uint32(len(messages)))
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
