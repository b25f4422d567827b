package avrolegacy

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/net/web"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/internal/wire/legacy"
	"github.com/flumec/flumec/runtime/source"
)

var protocol = avrorpc.Protocol{
	Text: `{"protocol":"FlumeOGEventAvroServer","namespace":"com.cloudera.flume.handlers.avro","types":[` +
		`{"type":"enum","name":"Priority","symbols":["FATAL","ERROR","WARN","INFO","DEBUG","TRACE"]},` +
		`{"type":"record","name":"AvroFlumeOGEvent","fields":[{"name":"timestamp","type":"long"},{"name":"priority","type":"Priority"},` +
		`{"name":"body","type":"bytes"},{"name":"nanos","type":"long"},{"name":"host","type":"string"},` +
		`{"name":"fields","type":{"type":"map","values":"bytes"}}]}],` +
		`"messages":{"append":{"request":[{"name":"evt","type":"AvroFlumeOGEvent"}],"response":"null"}}}`,
	Hash: "\x84\xf2\x6a\x5a\x74\xaf\x57\x26\xd8\xbc\x68\x10\x56\x69\xc9\x96",
}

type avroLegacy struct {
	*tcp.Server
	config Config
	env    *component.Env
	intake *intake.Intake
	rpc    avrorpc.Server
}

// New returns an Avro legacy source.
func New(c Config) source.Source {
	return &avroLegacy{config: c, rpc: avrorpc.Server{Protocol: protocol}}
}

// Wants implements handover.Claimant.
func (a *avroLegacy) Wants() []handover.Want {
	return ports.WantTCP(a.config.Host, a.config.Port, handover.NoProtocol)
}

func (a *avroLegacy) Open(env *component.Env, out source.Output) (err error) {
	a.env, a.intake = env, intake.New(env, out)
	a.Server, err = tcp.Listen(env, a.config.Host, a.config.Port)
	return err
}

func (a *avroLegacy) Run(ctx context.Context) error {
	return web.Serve(ctx, a.env, a.Server, nil, &http.Server{Handler: a, IdleTimeout: 30 * time.Second, MaxHeaderBytes: web.MaxHeaderBytes})
}

func (a *avroLegacy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	m := a.intake.NewMessage()
	defer m.Release()
	refuse := func(status int, err error) {
		a.intake.Refused(request.RemoteAddr, err)
		http.Error(w, err.Error(), status)
	}
	if status, err := web.ReadBody(request, m, intake.MaxMessage); err != nil {
		refuse(status, err)
		return
	}
	body, b := m.Finish()
	r := unframe(body)
	reply, agreed := a.rpc.Handshake(&r, make([]byte, 4, 64)) // Over HTTP, every call has one.
	if !agreed && r.Err != nil {
		refuse(http.StatusBadRequest, r.Err)
		return
	}
	if agreed && !readCall(&r, b) {
		err := r.Err
		if err != nil {
			a.intake.Refused(request.RemoteAddr, err)
		} else {
			err = a.intake.Store(context.WithoutCancel(request.Context()), m.Take(), true)
		}
		if err != nil {
			reply = avrorpc.AppendError(reply, err)
		} else {
			reply = avrorpc.AppendResult(reply)
		}
	}
	binary.BigEndian.PutUint32(reply, uint32(len(reply)-4))
	w.Header().Set("Content-Type", "avro/binary")
	_, _ = w.Write(append(reply, 0, 0, 0, 0))
}

// unframe joins a body's buffers in place. Each follows its length, and an empty
// one ends them.
func unframe(body []byte) (r avrorpc.Reader) {
	r.Rest = body[:0]
	for len(body) >= 4 {
		size := int64(binary.BigEndian.Uint32(body))
		if body = body[4:]; size == 0 {
			return r
		} else if size > int64(len(body)) {
			break
		}
		r.Rest, body = append(r.Rest, body[:size]...), body[size:]
	}
	r.Fail(errors.New("the body is not an Avro call"))
	return r
}

// readCall adds the call's event to b, unless it is a ping or r fails.
func readCall(r *avrorpc.Reader, b *event.Batch) (ping bool) {
	if name, _ := r.Message(); len(name) == 0 {
		return r.Err == nil
	} else if string(name) != "append" {
		r.Fail(fmt.Errorf("no message is called %.80q", name))
	}
	e := legacy.Event{Timestamp: r.Long(), Priority: r.Long(), Body: r.Bytes(), Nanos: r.Long(), Host: r.Bytes()}
	r.Each(func() { r.Fail(e.SetField(r.Bytes(), r.Bytes())) })
	r.Fail(e.AddTo(b))
	return false
}
