package thriftsource

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
	"github.com/flumec/flumec/runtime/source"
)

// loginTime is how long a sender may take to prove who it is.
const loginTime = time.Minute

var service = thrift.Service{Single: "append", Batch: "appendBatch", Event: readEvent, MaxFrame: intake.MaxMessage}

type thriftSource struct {
	*tcp.Server
	config Config
	intake *intake.Intake
}

// New returns a thrift source.
func New(c Config) source.Source { return &thriftSource{config: c} }

// Wants implements handover.Claimant.
func (t *thriftSource) Wants() []handover.Want {
	return ports.WantTCP(t.config.Bind, t.config.Port, handover.NoProtocol)
}

func (t *thriftSource) Open(env *component.Env, out source.Output) (err error) {
	c := t.config
	if c.TLS != nil {
		if err := c.TLS.Load(env.Properties); err != nil {
			return err
		}
	}
	if c.Kerberos != nil {
		if err := c.Kerberos.Load(env.Properties); err != nil {
			return err
		}
	}
	t.intake = intake.New(env, out)
	t.Server, err = tcp.Listen(env, c.Bind, c.Port)
	return err
}

func (t *thriftSource) Run(ctx context.Context) error {
	t.Serve(ctx, tcp.RequestReply, func(socket *tcp.Conn) {
		var conn net.Conn = socket
		if t.config.TLS != nil {
			conn = t.config.TLS.Conn(conn)
			defer func() { _ = conn.Close() }()
		}
		if t.config.Kerberos != nil {
			_ = conn.SetDeadline(time.Now().Add(loginTime))
			if err := t.config.Kerberos.Authenticate(conn); err != nil {
				if !errors.Is(err, io.EOF) { // That is a health check.
					t.intake.Refused(conn.RemoteAddr().String(), err)
				}
				return
			}
		}
		service.Serve(context.WithoutCancel(ctx), t.intake, conn, socket)
	})
	return nil
}

func readEvent(r *thrift.Reader, u *intake.Builder) (body []byte) {
	var f thrift.Field
	for r.Next(&f) {
		switch f {
		case thrift.Field{ID: thrift.EventHeadersField, Type: thrift.Map}:
			r.Pairs(u.Set)
		case thrift.Field{ID: thrift.EventBodyField, Type: thrift.String}:
			body = r.Bytes()
		default:
			r.Skip(f.Type)
		}
	}
	if body == nil {
		r.Fail(errors.New("an event has no body"))
	}
	return body
}
