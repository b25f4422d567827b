// Package broker connects to Kafka's brokers.
//
// Messages are kafka-go's, apart from those that carry records or that it lacks. Connections are
// our own: kafka-go's pool hides why one failed, caches leaders that have moved,
// and cannot tell a broker that hangs from one that is slow.
package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/segmentio/kafka-go/protocol"
)

// ErrUnsupported says that a broker is too old for a kind of request.
var ErrUnsupported = errors.New("it speaks no usable version")

// Conn is a connection to one broker, made on first use and again after a
// failure. One goroutine uses it, for one request at a time.
type Conn struct {
	Address string

	cluster       *Cluster
	socket        net.Conn // nil when there is no connection
	versions      map[protocol.ApiKey]int16
	lastUsed      time.Time
	loginExpires  time.Time // zero if it does not
	correlationID int32     // of the last request
	answer        []byte    // to that, with its header
}

// Request is a message that the caller has encoded.
type Request struct {
	Key     protocol.ApiKey
	Version int16
	// Body is in pieces, so that record batches need not be copied.
	Body [][]byte
	// Wait is how long the broker may rightly hold its answer back.
	Wait time.Duration
	// Unanswered is set if there will be no answer.
	Unanswered bool
	// Patient is set if giving the request up would do harm. A broker that seems to hang
	// then has all of request.timeout.ms.
	Patient bool
}

// Close ends the connection, if there is one. The next use makes another.
func (c *Conn) Close() {
	if c == nil || c.socket == nil {
		return
	}
	_ = c.socket.SetDeadline(time.Now()) // TLS would wait to say goodbye.
	_ = c.socket.Close()
	c.socket = nil
	c.cluster.closed.Add(1)
}

// Version connects, and returns the version in which to send a kind of request.
func (c *Conn) Version(ctx context.Context, key protocol.ApiKey) (int16, error) {
	if c.isTooOld(time.Now()) {
		c.Close()
	}
	if c.socket == nil {
		if err := c.connect(ctx); err != nil {
			c.cluster.failed.Add(1)
			return 0, c.withAddress(err)
		}
	}
	version, ok := c.versions[key]
	if !ok {
		return 0, c.withAddress(fmt.Errorf("%w of %v; Kafka 0.11 or later is needed", ErrUnsupported, key))
	}
	return version, nil
}

// isTooOld reports whether the broker may be about to close the connection.
func (c *Conn) isTooOld(now time.Time) bool {
	maxIdle := c.cluster.settings.MaxIdle
	idle := maxIdle > 0 && now.Sub(c.lastUsed) > maxIdle
	expired := !c.loginExpires.IsZero() && now.After(c.loginExpires)
	return idle || expired
}

func (c *Conn) withAddress(err error) error { return fmt.Errorf("broker %s: %w", c.Address, err) }

// Exchange sends a request, straight after Version. It returns the body of the
// answer, which is valid until the next request.
func (c *Conn) Exchange(ctx context.Context, r Request) ([]byte, error) {
	c.correlationID++
	header := make(Writer, sizeFieldSize, 64)
	header.Int16(int16(r.Key))
	header.Int16(r.Version)
	header.Int32(c.correlationID)
	header.Text(c.cluster.settings.ClientID)
	size := len(header) - sizeFieldSize
	for _, piece := range r.Body {
		size += len(piece)
	}
	binary.BigEndian.PutUint32(header, uint32(size))

	frame := append(net.Buffers{header}, r.Body...)
	if err := c.roundTripInTime(ctx, frame, r); err != nil {
		return nil, err
	}
	if r.Unanswered {
		return nil, nil
	}
	return c.answer[answerHeaderSize:], nil
}

// Decode returns the answer to the last Exchange.
func Decode[R protocol.Message](c *Conn, version int16) (answer R, err error) {
	_, message, err := protocol.ReadResponse(bytes.NewReader(c.answer), answer.ApiKey(), version)
	if err != nil {
		return answer, fmt.Errorf("bad answer to %v: %w", answer.ApiKey(), err)
	}
	return message.(R), nil
}

// Call sends a request and returns the answer, which the broker may hold back for wait.
func Call[R protocol.Message](ctx context.Context, c *Conn, request protocol.Message, wait time.Duration) (answer R, err error) {
	version, err := c.Version(ctx, request.ApiKey())
	if err != nil {
		return answer, err
	}
	frame, err := c.encode(request, version)
	if err != nil {
		return answer, err
	}
	if err := c.roundTripInTime(ctx, frame, Request{Wait: wait}); err != nil {
		return answer, err
	}
	return Decode[R](c, version)
}

func (c *Conn) encode(request protocol.Message, version int16) (net.Buffers, error) {
	c.correlationID++
	var frame bytes.Buffer
	err := protocol.WriteRequest(&frame, version, c.correlationID, c.cluster.settings.ClientID, request)
	return net.Buffers{frame.Bytes()}, err
}
