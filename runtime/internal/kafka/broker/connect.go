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

// ourVersions holds the versions that we speak of each request that we use.
var ourVersions = map[protocol.ApiKey]struct{ oldest, newest int16 }{
	protocol.Produce:              {3, 8},
	protocol.Fetch:                {5, 10},
	protocol.ListOffsets:          {2, 5},
	protocol.Metadata:             {4, 10},
	protocol.OffsetCommit:         {2, 7},
	protocol.OffsetFetch:          {2, 5},
	protocol.FindCoordinator:      {0, 2},
	protocol.JoinGroup:            {1, 5},
	protocol.Heartbeat:            {1, 3},
	protocol.LeaveGroup:           {0, 2},
	protocol.SyncGroup:            {0, 3},
	protocol.SaslHandshake:        {1, 1},
	protocol.SaslAuthenticate:     {0, 1},
	protocol.InitProducerId:       {0, 1},
	protocol.OffsetForLeaderEpoch: {3, 3},
}

func (c *Conn) connect(ctx context.Context) error {
	if err := c.greet(ctx); err != nil {
		return err
	}
	mechanism := c.cluster.settings.SASL
	if mechanism == nil {
		return nil
	}
	if err := c.logIn(ctx); err != nil {
		c.Close()
		return fmt.Errorf("SASL %s: %w", mechanism.Name(), err)
	}
	return nil
}

// greet connects as far as a client can without logging in. If that times out, the error is ErrHung.
func (c *Conn) greet(ctx context.Context) error {
	limit := c.cluster.settings.SetupTimeout
	errSilent := fmt.Errorf("%w (no sign of life within %v)", ErrHung, limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSilent)
	defer cancel()
	err := c.dial(ctx)
	if err == nil {
		err = c.agreeOnVersions(ctx)
	}
	if isTimeout(err) {
		return errSilent
	}
	return err
}

func isTimeout(err error) bool {
	if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Timeout() {
		return true
	}
	return errors.Is(err, context.DeadlineExceeded)
}

func (c *Conn) dial(ctx context.Context) error {
	settings := &c.cluster.settings
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return err
	}
	if settings.TLS != nil {
		socket, err = settings.TLS.Handshake(ctx, socket, c.host())
		if err != nil {
			return fmt.Errorf("%w (security.protocol is %s)", err, settings.Protocol)
		}
	}
	c.socket = socket
	c.loginExpires = time.Time{}
	c.cluster.created.Add(1)
	return nil
}

func (c *Conn) host() string {
	host, _, _ := net.SplitHostPort(c.Address) // It has been dialled.
	return host
}

// agreeOnVersions finds the newest version of each request that both sides speak.
func (c *Conn) agreeOnVersions(ctx context.Context) error {
	answer, err := callInSetup[*apiversions.Response](ctx, c, &apiversions.Request{}, 0)
	if errors.Is(err, errClosed) {
		return fmt.Errorf("%w at once: check security.protocol, and that this is Kafka 0.11 or later", err)
	}
	if err != nil {
		c.Close()
		return err
	}
	c.versions = map[protocol.ApiKey]int16{}
	for _, theirs := range answer.ApiKeys {
		key := protocol.ApiKey(theirs.ApiKey)
		ours, used := ourVersions[key]
		oldest := max(ours.oldest, theirs.MinVersion)
		newest := min(ours.newest, theirs.MaxVersion)
		if used && oldest <= newest {
			c.versions[key] = newest
		}
	}
	return nil
}

// callInSetup is Call for a connection that is being made.
func callInSetup[R protocol.Message](ctx context.Context, c *Conn, request protocol.Message, version int16) (answer R, err error) {
	frame, err := c.encode(request, version)
	if err != nil {
		return answer, err
	}
	if err := c.roundTrip(ctx, frame, true); err != nil {
		return answer, err
	}
	return Decode[R](c, version)
}

func (c *Conn) logIn(ctx context.Context) error {
	settings := &c.cluster.settings
	ctx, cancel := context.WithTimeoutCause(ctx, settings.RequestTimeout, fmt.Errorf("no answer within %v", settings.RequestTimeout))
	defer cancel()
	if err := c.proposeMechanism(ctx, settings.SASL.Name()); err != nil {
		return err
	}
	return settings.SASL.Authenticate(ctx, c.host(), func(message []byte) ([]byte, error) {
		return c.sendLoginMessage(ctx, message)
	})
}

func (c *Conn) proposeMechanism(ctx context.Context, name string) error {
	version, ok := c.versions[protocol.SaslHandshake]
	if !ok {
		return errors.New("it needs Kafka 1.0 or later")
	}
	answer, err := callInSetup[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: name}, version)
	if err != nil {
		return err
	}
	code := Error(answer.ErrorCode)
	switch code {
	case NoCode:
		return nil
	case unsupportedSASLMechanism:
		return fmt.Errorf("%w: the broker offers %s", code, strings.Join(answer.Mechanisms, ", "))
	case illegalSASLState:
		return errors.New("this listener does not use SASL: check security.protocol")
	default:
		return code
	}
}

func (c *Conn) sendLoginMessage(ctx context.Context, message []byte) ([]byte, error) {
	request := &saslauthenticate.Request{AuthBytes: message}
	answer, err := callInSetup[*saslauthenticate.Response](ctx, c, request, c.versions[protocol.SaslAuthenticate])
	if err != nil {
		return nil, err
	}
	if answer.ErrorCode != 0 {
		return nil, fmt.Errorf("%w: %s", Error(answer.ErrorCode), answer.ErrorMessage)
	}
	// The broker closes a connection whose login has expired, so it is replaced in good time.
	lifetime := time.Duration(answer.SessionLifetimeMs) * time.Millisecond
	if lifetime > 0 {
		c.loginExpires = time.Now().Add(lifetime / 5 * 4)
	}
	return answer.AuthBytes, nil
}
