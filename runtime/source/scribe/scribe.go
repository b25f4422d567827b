package scribe

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
	"github.com/flumec/flumec/runtime/source"
)

type scribe struct {
	*tcp.Server
	config Config
	intake *intake.Intake
}

// New returns a scribe source.
func New(c Config) source.Source { return &scribe{config: c} }

// Wants implements handover.Claimant.
func (s *scribe) Wants() []handover.Want {
	return ports.WantTCP("", s.config.Port, handover.NoProtocol)
}

func (s *scribe) Open(env *component.Env, out source.Output) (err error) {
	s.intake = intake.New(env, out)
	s.Server, err = tcp.Listen(env, "", s.config.Port)
	return err
}

func (s *scribe) Run(ctx context.Context) error {
	service := thrift.Service{Batch: "Log", Event: readEntry, MaxFrame: s.config.MaxReadBufferBytes}
	s.Serve(ctx, tcp.RequestReply, func(conn *tcp.Conn) {
		service.Serve(context.WithoutCancel(ctx), s.intake, conn, conn)
	})
	return nil
}

var category = []byte("category")

// readEntry reads a LogEntry.
func readEntry(r *thrift.Reader, u *intake.Builder) (message []byte) {
	const (
		categoryField = 1
		messageField  = 2
	)
	var f thrift.Field
	for r.Next(&f) {
		switch f {
		case thrift.Field{ID: categoryField, Type: thrift.String}:
			r.Fail(u.Set(category, r.Bytes()))
		case thrift.Field{ID: messageField, Type: thrift.String}:
			message = r.Bytes()
		default:
			r.Skip(f.Type)
		}
	}
	return message
}
