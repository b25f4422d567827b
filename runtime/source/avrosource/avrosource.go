package avrosource

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/peer"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/source"
)

type avro struct {
	*tcp.Server
	config Config
	env    *component.Env
	intake *intake.Intake
	rpc    avrorpc.Server
	// claiming is set if a channel can recognise events that are sent again.
	claiming bool
}

// New returns an avro source.
func New(c Config) source.Source {
	return &avro{config: c, rpc: avrorpc.Server{Protocol: avrorpc.Source}}
}

// Wants implements handover.Claimant.
func (a *avro) Wants() []handover.Want {
	return ports.WantTCP(a.config.Bind, a.config.Port, handover.NoProtocol)
}

func (a *avro) Open(env *component.Env, out source.Output) (err error) {
	c := a.config
	if c.Filter != nil {
		if err := c.Filter.Load(); err != nil {
			return err
		}
	}
	if c.TLS != nil {
		if err := c.TLS.Load(env.Properties); err != nil {
			return err
		}
	}
	a.env, a.intake = env, intake.New(env, out)
	claimer, isClaimer := out.(source.Claimer)
	a.claiming = isClaimer && claimer.Claiming()
	a.Server, err = tcp.Listen(env, c.Bind, c.Port)
	return err
}

func (a *avro) Run(ctx context.Context) error {
	a.Serve(ctx, tcp.RequestReply, func(socket *tcp.Conn) {
		if f := a.config.Filter; f != nil && !f.Allows(peer.Of(socket)) {
			a.env.Warn("ipFilterRules denied a connection", slog.String("peer", socket.RemoteAddr().String()))
			return
		}
		if conn := a.wrap(socket); conn != nil {
			defer func() { _ = conn.Close() }()
			s := &session{avro: a, ctx: context.WithoutCancel(ctx)}
			a.intake.Converse(conn, socket, s.call)
		}
	})
	return nil
}

// wrap adds the layers, or returns nil if the sender has gone. With both, Flume
// up to 1.9 has TLS outermost, and later versions have it inside the compression.
func (a *avro) wrap(conn net.Conn) net.Conn {
	tls, compression := a.config.TLS, a.config.Compression
	if tls != nil && compression != nil {
		const tlsHandshake = 0x16
		first := make([]byte, 1)
		if _, err := io.ReadFull(conn, first); err != nil {
			return nil
		}
		if conn = (&peeked{conn, first}); first[0] != tlsHandshake {
			return tls.Conn(compression.Receiver(conn))
		}
	}
	if tls != nil {
		conn = tls.Conn(conn)
	}
	if compression != nil {
		conn = compression.Receiver(conn)
	}
	return conn
}

// peeked is a connection whose first bytes have already been read.
type peeked struct {
	net.Conn
	first []byte
}

func (c *peeked) Read(p []byte) (int, error) {
	if len(c.first) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.first)
	c.first = c.first[n:]
	return n, nil
}

// session is one connection.
type session struct {
	*avro
	ctx    context.Context
	agreed bool // A handshake has succeeded, so no more will come.
	reply  []byte
}

func (s *session) call(in *bufio.Reader, m *intake.Message) ([]byte, error) {
	serial, err := avrorpc.ReadFrame(in, func(size int64) error {
		_, err := m.Read(in, size)
		return err
	})
	if err != nil {
		return nil, err
	}
	request, b := m.Finish()
	r := avrorpc.Reader{Rest: request}
	reply := avrorpc.BeginFrame(s.reply, serial)
	if !s.agreed {
		if reply, s.agreed = s.rpc.Handshake(&r, reply); !s.agreed {
			if r.Err != nil {
				return nil, r.Err
			}
			return avrorpc.EndFrame(reply), nil
		}
	}

	name, origins := r.Message()
	single := string(name) == "append"
	switch {
	case single || string(name) == "appendBatch":
		decode(&r, b, single)
	case len(name) > 0:
		r.Fail(fmt.Errorf("no message is called %.80q", name))
	}
	switch {
	case r.Err != nil:
		reply = avrorpc.AppendError(reply, r.Err)
	case len(name) == 0:
	case s.store(m.Take(), origins, single) == nil:
		reply = append(avrorpc.AppendResult(reply), avrorpc.StatusOK)
	default:
		reply = append(avrorpc.AppendResult(reply), avrorpc.StatusFailed)
	}
	s.reply = reply
	return avrorpc.EndFrame(reply), r.Err
}

// store takes the events even if their origins make no sense, which can only repeat some.
func (s *session) store(b *event.Batch, origins []byte, single bool) error {
	if s.claiming && len(origins) > 0 {
		maker := runMakers.Get().(*runMaker)
		defer runMakers.Put(maker)
		runs, err := maker.runsOf(origins, len(b.Events))
		if err != nil {
			s.env.Warn("ignored a request's metadata, so its events would not be recognised if sent again", component.Err(err))
		}
		b.Provenance.Runs = runs
	}
	return s.intake.Store(s.ctx, b, single)
}

// decoders are shared, since each remembers a request and an idle connection must not.
var decoders = sync.Pool{New: func() any { return new(avroevent.Decoder) }}

func decode(r *avrorpc.Reader, b *event.Batch, single bool) {
	d := decoders.Get().(*avroevent.Decoder)
	defer decoders.Put(d)
	var tally intake.Tally
	one := func() {
		rest, err := d.Add(b, r.Rest)
		if err == nil {
			err = tally.Count(len(b.Events[len(b.Events)-1].Headers))
		}
		r.Rest = rest
		r.Fail(err)
	}
	if single {
		one()
	} else {
		r.Each(one)
	}
	if len(r.Rest) > 0 {
		r.Fail(fmt.Errorf("%w: %d bytes follow the events", avrorpc.ErrMalformed, len(r.Rest)))
	}
}
