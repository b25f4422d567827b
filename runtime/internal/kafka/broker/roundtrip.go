package broker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

const (
	// A message begins with the size of the rest. In an answer, the request's correlation id follows.
	sizeFieldSize    = 4
	answerHeaderSize = 8

	// maxAnswer bounds a message from a broker.
	maxAnswer = 256 << 20
	// A buffer that grew past maxKeptBuffer is not used again.
	maxKeptBuffer = 16 << 20
	// A broker whose answer is overdue by probeAfter is probed, on a new connection.
	probeAfter = 2 * time.Second

	// tlsAlert is how a listener that expects TLS begins its answer to anything else.
	tlsAlert = "\x15\x03"
)

// ErrHung says that a broker has stopped answering.
var ErrHung = errors.New("it has stopped answering")

var errClosed = errors.New("it closed the connection")

// roundTripInTime is roundTrip with a time limit, which is short for a broker that hangs.
func (c *Conn) roundTripInTime(ctx context.Context, frame net.Buffers, r Request) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	limit := r.Wait + c.cluster.settings.RequestTimeout
	timeout := time.AfterFunc(limit, func() { giveUp(fmt.Errorf("no answer within %v", limit)) })
	defer timeout.Stop()
	if !r.Patient {
		// A join may rightly take minutes, and a hang must be noticed sooner.
		overdue := min(r.Wait, probeAfter) + probeAfter
		probing := time.AfterFunc(overdue, func() { c.probeForHang(ctx, giveUp) })
		defer probing.Stop()
	}
	if err := c.roundTrip(ctx, frame, !r.Unanswered); err != nil {
		return c.withAddress(err)
	}
	return nil
}

// probeForHang greets the broker again and again until ctx ends, and gives up if it hangs.
func (c *Conn) probeForHang(ctx context.Context, giveUp context.CancelCauseFunc) {
	probe := c.cluster.Conn(c.Address)
	for {
		err := probe.greet(ctx)
		probe.Close()
		// Only silence counts: a live broker may refuse a connection over its limit.
		if errors.Is(err, ErrHung) {
			giveUp(ErrHung)
			return
		}
		if !component.Sleep(ctx, 2*probeAfter) {
			return
		}
	}
}

// roundTrip writes a frame, and reads the answer into c.answer. If it fails, it closes the
// connection, so that a late answer cannot be taken for that of the next request.
func (c *Conn) roundTrip(ctx context.Context, frame net.Buffers, answered bool) error {
	socket := c.socket
	disarm := context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })
	_, err := frame.WriteTo(socket)
	if err == nil && answered {
		err = c.readAnswer()
	}
	c.lastUsed = time.Now()
	interrupted := !disarm()
	if interrupted {
		// Even if the answer has come, the socket now has a deadline that has passed.
		err = context.Cause(ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errClosed
	}
	if err != nil {
		c.Close()
	}
	return err
}

func (c *Conn) readAnswer() error {
	if cap(c.answer) > maxKeptBuffer {
		c.answer = nil
	}
	c.answer = slices.Grow(c.answer[:0], answerHeaderSize)[:answerHeaderSize]
	n, err := io.ReadFull(c.socket, c.answer)
	if n >= len(tlsAlert) && string(c.answer[:len(tlsAlert)]) == tlsAlert {
		return errors.New("it expects TLS: check security.protocol")
	}
	if err != nil {
		return err
	}

	header := Reader{Rest: c.answer}
	size := int(header.Int32())
	correlationID := header.Int32()
	if correlationID != c.correlationID || size < answerHeaderSize-sizeFieldSize {
		return errors.New("its answer is not Kafka's")
	}
	if size > maxAnswer {
		return fmt.Errorf("its answer has %d bytes, and the limit is %d", size, maxAnswer)
	}
	total := sizeFieldSize + size
	c.answer = slices.Grow(c.answer, total-answerHeaderSize)[:total]
	_, err = io.ReadFull(c.socket, c.answer[answerHeaderSize:])
	return err
}
