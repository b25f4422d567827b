package thrift

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/intake"
)

// Flume and Scribe number these results alike.
const (
	statusOK     = 0
	statusFailed = 1
)

// Numbers of Thrift's own exceptions.
const (
	unknownMethod = 1
	protocolError = 7
)

// Service is calls whose first argument is one event, or a list of them, and
// whose result says whether the channels took them.
type Service struct {
	// Single and Batch are the names of the methods. Single may be empty.
	Single, Batch string
	// Event reads the struct of one event. It gives the headers to u.
	Event func(r *Reader, u *intake.Builder) (body []byte)
	// MaxFrame is the most bytes in a request.
	MaxFrame int64
}

// Serve answers the framed calls of a connection, each in its own protocol.
func (s *Service) Serve(ctx context.Context, in *intake.Intake, conn net.Conn, socket intake.Socket) {
	var w writer
	in.Converse(conn, socket, func(stream *bufio.Reader, m *intake.Message) ([]byte, error) {
		if err := s.readFrame(stream, m); err != nil {
			return nil, err
		}
		request, b := m.Finish()
		r := Reader{Rest: request}
		h := r.Header()
		if r.Err != nil {
			return nil, r.Err
		}
		w = writer{beginFrame(w.p), r.compact}
		single := s.Single != "" && string(h.Name) == s.Single
		if !single && string(h.Name) != s.Batch {
			in.Refused(conn.RemoteAddr().String(), w.unknown(h))
			return endFrame(w.p), nil
		}
		s.arguments(&r, b, single)
		if r.Err != nil {
			w.exception(h, protocolError, r.Err)
			return endFrame(w.p), r.Err
		}
		status := int32(statusOK)
		if err := in.Store(ctx, m.Take(), single); err != nil {
			status = statusFailed
		}
		w.header(Header{h.Name, Reply, h.Serial})
		w.field(ResultField, I32)
		w.i32(status)
		w.stop()
		return endFrame(w.p), nil
	})
}

func (s *Service) readFrame(stream *bufio.Reader, m *intake.Message) error {
	head, err := stream.Peek(4)
	if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(head))
	if size > s.MaxFrame {
		return fmt.Errorf("a frame of %d bytes exceeds the limit of %d; or the sender is unframed, or uses TLS or Kerberos", size, s.MaxFrame)
	}
	_, _ = stream.Discard(4)
	_, err = m.Read(stream, size)
	return err
}

func (s *Service) arguments(r *Reader, b *event.Batch, single bool) {
	u := intake.NewBuilder()
	defer u.Release()
	one := func() { r.Fail(u.Add(b, s.Event(r, u))) }
	found := false
	var f Field
	for r.Next(&f) {
		switch {
		case single && f == Field{FirstArgumentField, Struct}:
			found = true
			one()
		case !single && f == Field{FirstArgumentField, List}:
			found = true
			r.Structs(one)
		default:
			r.Skip(f.Type)
		}
	}
	if !found {
		r.Fail(errors.New("the call has no events as its first argument"))
	}
}

func (w *writer) unknown(call Header) error {
	err := fmt.Errorf("no method is called %q", call.Name)
	w.exception(call, unknownMethod, err)
	return err
}

func (w *writer) exception(call Header, code int32, err error) {
	w.header(Header{call.Name, Exception, call.Serial})
	w.field(ExceptionTextField, String)
	w.string(err.Error())
	w.field(exceptionCodeField, I32)
	w.i32(code)
	w.stop()
}

// Done returns the unframed reply to a call that has no result.
func (r *Reader) Done(call Header) []byte {
	w := writer{compact: r.compact}
	w.header(Header{call.Name, Reply, call.Serial})
	w.stop()
	return w.p
}

// Unknown returns the unframed reply to a call of a method that does not exist,
// and the error that it reports.
func (r *Reader) Unknown(call Header) ([]byte, error) {
	w := writer{compact: r.compact}
	err := w.unknown(call)
	return w.p, err
}
