package thriftlegacy

import (
	"bufio"
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/wire/legacy"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
	"github.com/flumec/flumec/runtime/source"
)

type thriftLegacy struct {
	*tcp.Server
	config Config
	out    source.Output
	intake *intake.Intake
}

// New returns a Thrift legacy source.
func New(c Config) source.Source { return &thriftLegacy{config: c} }

// Wants implements handover.Claimant.
func (t *thriftLegacy) Wants() []handover.Want {
	return ports.WantTCP(t.config.Host, t.config.Port, handover.NoProtocol)
}

func (t *thriftLegacy) Open(env *component.Env, out source.Output) (err error) {
	t.out, t.intake = out, intake.New(env, out)
	t.Server, err = tcp.Listen(env, t.config.Host, t.config.Port)
	return err
}

func (t *thriftLegacy) Run(ctx context.Context) error {
	// An append has no answer, but a close has.
	t.Serve(ctx, tcp.Streaming, func(conn *tcp.Conn) {
		t.intake.Converse(conn, conn, func(stream *bufio.Reader, m *intake.Message) ([]byte, error) {
			return t.call(context.WithoutCancel(ctx), stream, m)
		})
	})
	return nil
}

// call reads a message that has no frame, so only parsing finds its end.
func (t *thriftLegacy) call(ctx context.Context, stream *bufio.Reader, m *intake.Message) ([]byte, error) {
	r := thrift.Reader{More: func(n int64) ([]byte, error) { return m.Read(stream, n) }}
	h := r.Header()
	var (
		e *legacy.Event
		f thrift.Field
	)
	for r.Next(&f) {
		if f == (thrift.Field{ID: thrift.FirstArgumentField, Type: thrift.Struct}) {
			e = readEvent(&r)
		} else {
			r.Skip(f.Type)
		}
	}
	switch name := string(h.Name); {
	case r.Err != nil:
		return nil, r.Err
	case name == "close":
		return r.Done(h), nil
	case name != "append" || e == nil:
		return r.Unknown(h)
	}
	_, b := m.Finish()
	if err := e.AddTo(b); err != nil {
		return nil, err
	}
	_, _ = t.out.Put(ctx, m.Take()) // The agent counts what it cannot keep.
	return nil, nil
}

// readEvent reads the ThriftFlumeEvent of Flume 0.9.
func readEvent(r *thrift.Reader) *legacy.Event {
	const (
		timestampField  = 1
		priorityField   = 2
		bodyField       = 3
		nanosField      = 4
		hostField       = 5
		attributesField = 6
	)
	var (
		e legacy.Event
		f thrift.Field
	)
	for r.Next(&f) {
		switch f {
		case thrift.Field{ID: timestampField, Type: thrift.I64}:
			e.Timestamp = r.Int(f.Type)
		case thrift.Field{ID: priorityField, Type: thrift.I32}:
			e.Priority = r.Int(f.Type)
		case thrift.Field{ID: bodyField, Type: thrift.String}:
			e.Body = r.Bytes()
		case thrift.Field{ID: nanosField, Type: thrift.I64}:
			e.Nanos = r.Int(f.Type)
		case thrift.Field{ID: hostField, Type: thrift.String}:
			e.Host = r.Bytes()
		case thrift.Field{ID: attributesField, Type: thrift.Map}:
			r.Pairs(e.SetField)
		default:
			r.Skip(f.Type)
		}
	}
	return &e
}
