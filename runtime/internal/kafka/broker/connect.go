package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
)

// spoken holds the oldest and the newest version of each request that we use.
var spoken = map[protocol.ApiKey][2]int16{
	protocol.Produce: {3, 8}, protocol.Fetch: {5, 10}, protocol.ListOffsets: {2, 5}, protocol.Metadata: {4, 10},
	protocol.OffsetCommit: {2, 7}, protocol.OffsetFetch: {2, 5}, protocol.FindCoordinator: {0, 2},
	protocol.JoinGroup: {1, 5}, protocol.Heartbeat: {1, 3}, protocol.LeaveGroup: {0, 2}, protocol.SyncGroup: {0, 3},
	protocol.SaslHandshake: {1, 1}, protocol.SaslAuthenticate: {0, 1}, protocol.InitProducerId: {0, 1},
	protocol.OffsetForLeaderEpoch: {3, 3},
}

func (c *Conn) connect(ctx context.Context) error {
	if err := c.greet(ctx); err != nil || c.cluster.settings.SASL == nil {
		return err
	}
	if err := c.authenticate(ctx); err != nil {
		c.Close()
		return fmt.Errorf("SASL %s: %w", c.cluster.settings.SASL.Name(), err)
	}
	return nil
}

// greet connects as far as a client can without logging in.
func (c *Conn) greet(ctx context.Context) (err error) {
	settings := &c.cluster.settings
	silent := fmt.Errorf("%w (no sign of life within %v)", ErrHung, settings.SetupTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, settings.SetupTimeout, silent)
	defer cancel()
	defer func() {
		if timeout, ok := errors.AsType[*net.OpError](err); ok && timeout.Timeout() || errors.Is(err, context.DeadlineExceeded) {
			err = silent
		}
	}()

	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return err
	}
	if settings.TLS != nil {
		if socket, err = settings.TLS.Handshake(ctx, socket, c.host()); err != nil {
			return fmt.Errorf("%w (security.protocol is %s)", err, settings.Protocol)
		}
	}
	c.socket, c.expires = socket, time.Time{}
	c.cluster.created.Add(1)

	answer, err := setup[*apiversions.Response](ctx, c, &apiversions.Request{}, 0)
	if errors.Is(err, errClosed) {
		return fmt.Errorf("%w at once: check security.protocol, and that this is Kafka 0.11 or later", err)
	} else if err != nil {
		c.Close()
		return err
	}
	c.versions = map[protocol.ApiKey]int16{}
	for _, api := range answer.ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		if ours, ok := spoken[key]; ok && max(ours[0], api.MinVersion) <= min(ours[1], api.MaxVersion) {
			c.versions[key] = min(ours[1], api.MaxVersion)
		}
	}
	return nil
}

func (c *Conn) host() string {
	host, _, _ := net.SplitHostPort(c.Address) // It has been dialled.
	return host
}

// setup is Call for a connection that is being made.
func setup[R protocol.Message](ctx context.Context, c *Conn, request protocol.Message, version int16) (answer R, err error) {
	frame, err := c.encode(request, version)
	if err == nil {
		err = c.transfer(ctx, frame, true)
	}
	if err != nil {
		return answer, err
	}
	return Decode[R](c, version)
}

func (c *Conn) authenticate(ctx context.Context) error {
	settings := &c.cluster.settings
	ctx, cancel := context.WithTimeoutCause(ctx, settings.RequestTimeout, fmt.Errorf("no answer within %v", settings.RequestTimeout))
	defer cancel()
	if _, ok := c.versions[protocol.SaslHandshake]; !ok {
		return errors.New("it needs Kafka 1.0 or later")
	}
	offer, err := setup[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: settings.SASL.Name()}, 1)
	if err != nil {
		return err
	}
	switch code := Error(offer.ErrorCode); {
	case code == unsupportedSASLMechanism:
		return fmt.Errorf("%w: the broker offers %s", code, strings.Join(offer.Mechanisms, ", "))
	case code == illegalSASLState:
		return errors.New("this listener does not use SASL: check security.protocol")
	case code != 0:
		return code
	}
	return settings.SASL.Authenticate(ctx, c.host(), func(message []byte) ([]byte, error) {
		request := &saslauthenticate.Request{AuthBytes: message}
		answer, err := setup[*saslauthenticate.Response](ctx, c, request, c.versions[protocol.SaslAuthenticate])
		if err != nil {
			return nil, err
		}
		if answer.ErrorCode != 0 {
			return nil, fmt.Errorf("%w: %s", Error(answer.ErrorCode), answer.ErrorMessage)
		}
		if life := time.Duration(answer.SessionLifetimeMs) * time.Millisecond; life > 0 {
			c.expires = time.Now().Add(life / 5 * 4)
		}
		return answer.AuthBytes, nil
	})
}
