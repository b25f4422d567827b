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
	"io"
	"net"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/component"
)

const (
	// maxAnswer bounds a message from a broker.
	maxAnswer = 256 << 20
	// A buffer that grew past maxKept is not used again.
	maxKept = 16 << 20
	// A broker whose answer is overdue by suspicion is probed, on a new connection.
	suspicion = 2 * time.Second
)

// ErrHung says that a broker has stopped answering.
var ErrHung = errors.New("it has stopped answering")

// ErrUnspoken says that a broker is too old for a kind of request.
var ErrUnspoken = errors.New("it speaks no usable version")

// Conn is a connection to one broker, made on first use and again after a
// failure. One goroutine uses it.
type Conn struct {
	Address string

	cluster  *Cluster
	socket   net.Conn // nil when there is no connection
	versions map[protocol.ApiKey]int16
	used     time.Time
	expires  time.Time // of the SASL session, or zero
	id       int32
	answer   []byte
}

// Request is a message that the caller has encoded.
type Request struct {
	Key     protocol.ApiKey
	Version int16
	Body    [][]byte
	// Wait is how long the broker may rightly hold its answer back.
	Wait time.Duration
	// Unanswered is set if there will be no answer.
	Unanswered bool
	// Patient is set if giving the request up would do harm. A broker that seems to hang
	// then has all of request.timeout.ms.
	Patient bool
}

// Close ends the connection. The next use makes another.
func (c *Conn) Close() {
	if c != nil && c.socket != nil {
		_ = c.socket.SetDeadline(time.Now()) // TLS would wait to say goodbye.
		_ = c.socket.Close()
		c.socket = nil
		c.cluster.closed.Add(1)
	}
}

// Version connects, and returns the version in which to send a kind of request.
func (c *Conn) Version(ctx context.Context, key protocol.ApiKey) (int16, error) {
	now, maxIdle := time.Now(), c.cluster.settings.MaxIdle
	if maxIdle > 0 && now.Sub(c.used) > maxIdle || !c.expires.IsZero() && now.After(c.expires) {
		c.Close()
	}
	if c.socket == nil {
		if err := c.connect(ctx); err != nil {
			c.cluster.failed.Add(1)
			return 0, c.blame(err)
		}
	}
	version, ok := c.versions[key]
	if !ok {
		return 0, c.blame(fmt.Errorf("%w of %v; Kafka 0.11 or later is needed", ErrUnspoken, key))
	}
	return version, nil
}

func (c *Conn) blame(err error) error { return fmt.Errorf("broker %s: %w", c.Address, err) }

// Exchange sends a request, straight after Version. It returns the body of the
// answer, which is valid until the next request.
func (c *Conn) Exchange(ctx context.Context, r Request) ([]byte, error) {
	c.id++
	header := make(Writer, 4, 64)
	header.Int16(int16(r.Key))
	header.Int16(r.Version)
	header.Int32(c.id)
	header.Text(c.cluster.settings.ClientID)
	size := len(header) - 4
	for _, part := range r.Body {
		size += len(part)
	}
	binary.BigEndian.PutUint32(header, uint32(size))
	if err := c.watched(ctx, append(net.Buffers{header}, r.Body...), r); err != nil || r.Unanswered {
		return nil, err
	}
	return c.answer[8:], nil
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
	if err == nil {
		err = c.watched(ctx, frame, Request{Wait: wait})
	}
	if err != nil {
		return answer, err
	}
	return Decode[R](c, version)
}

func (c *Conn) encode(request protocol.Message, version int16) (net.Buffers, error) {
	c.id++
	var frame bytes.Buffer
	err := protocol.WriteRequest(&frame, version, c.id, c.cluster.settings.ClientID, request)
	return net.Buffers{frame.Bytes()}, err
}

// watched is transfer with a time limit, which is short for a broker that hangs.
func (c *Conn) watched(ctx context.Context, frame net.Buffers, r Request) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := r.Wait + c.cluster.settings.RequestTimeout
	timeout := time.AfterFunc(limit, func() { cancel(fmt.Errorf("no answer within %v", limit)) })
	defer timeout.Stop()
	if !r.Patient {
		watch := time.AfterFunc(min(r.Wait, suspicion)+suspicion, func() { c.watch(ctx, cancel) })
		defer watch.Stop()
	}
	if err := c.transfer(ctx, frame, !r.Unanswered); err != nil {
		return c.blame(err)
	}
	return nil
}

// watch probes the broker until ctx ends, and gives up if it hangs.
func (c *Conn) watch(ctx context.Context, giveUp context.CancelCauseFunc) {
	probe := c.cluster.Conn(c.Address)
	for {
		err := probe.greet(ctx)
		probe.Close()
		// Only silence counts: a live broker may refuse a connection over its limit.
		if errors.Is(err, ErrHung) {
			giveUp(ErrHung)
			return
		}
		if !component.Sleep(ctx, 2*suspicion) {
			return
		}
	}
}

// transfer writes a frame and reads one. It closes the connection if it fails.
func (c *Conn) transfer(ctx context.Context, frame net.Buffers, answered bool) error {
	socket := c.socket
	stop := context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })
	_, err := frame.WriteTo(socket)
	if err == nil && answered {
		err = c.read()
	}
	c.used = time.Now()
	if interrupted := !stop(); interrupted {
		err = context.Cause(ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errClosed
	}
	if err != nil {
		c.Close()
	}
	return err
}

var errClosed = errors.New("it closed the connection")

func (c *Conn) read() error {
	if cap(c.answer) > maxKept {
		c.answer = nil
	}
	c.answer = slices.Grow(c.answer[:0], 8)[:8]
	if n, err := io.ReadFull(c.socket, c.answer); n >= 2 && c.answer[0] == 0x15 && c.answer[1] == 3 {
		return errors.New("it expects TLS: check security.protocol")
	} else if err != nil {
		return err
	}
	r := Reader{Rest: c.answer}
	size, id := int(r.Int32()), r.Int32()
	if id != c.id || size < 4 {
		return errors.New("its answer is not Kafka's")
	} else if size > maxAnswer {
		return fmt.Errorf("its answer has %d bytes, and the limit is %d", size, maxAnswer)
	}
	c.answer = slices.Grow(c.answer, size-4)[:4+size]
	_, err := io.ReadFull(c.socket, c.answer[8:])
	return err
}
