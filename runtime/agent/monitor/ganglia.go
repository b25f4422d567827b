package monitor

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Numbers of Ganglia's protocol.
const (
	metadataMessage = 128
	stringMessage   = 133
	slopeBoth       = 3
	secondsValid    = 60
)

type ganglia struct {
	status func() agent.Status
	env    *component.Env
	hosts  []string
	old    bool // the protocol of Ganglia 3.0
	stop   context.CancelFunc
}

func report(status func() agent.Status, env *component.Env, s settings) (io.Closer, error) {
	g := &ganglia{status: status, env: env, hosts: setting.List(s.text("hosts", ""), ",")}
	seconds, err := s.number("pollFrequency", "60", 1, 1<<30)
	if err != nil {
		return nil, err
	}
	if g.old, err = setting.Bool(s.text("isGanglia3", "false")); err != nil {
		return nil, fmt.Errorf("-D%sisGanglia3 %w", Prefix, err)
	}
	if len(g.hosts) == 0 {
		return nil, errors.New("Ganglia needs -D" + Prefix + "hosts=HOST:PORT") //nolint:staticcheck // It is a name.
	}
	for _, host := range g.hosts {
		if _, _, err := net.SplitHostPort(host); err != nil {
			return nil, fmt.Errorf("-D%shosts: %w", Prefix, err)
		}
	}

	var ctx context.Context
	ctx, g.stop = context.WithCancel(context.Background())
	go func() {
		// The first pause keeps --check from sending anything.
		for pause := time.Second; component.Sleep(ctx, pause); pause = time.Duration(seconds) * time.Second {
			if err := g.send(ctx); err != nil && ctx.Err() == nil {
				env.Warn("cannot report to Ganglia", component.Err(err))
			}
		}
	}()
	return g, nil
}

func (g *ganglia) Close() error {
	g.stop()
	return nil
}

func (g *ganglia) send(ctx context.Context) error {
	self, err := escape.Hostname()
	if err != nil {
		return err
	}
	var packets []xdr
	for owner, values := range flumeMetrics(g.status()) {
		for key, value := range values {
			packets = append(packets, g.packets(self, "flume."+owner+"."+key, value)...)
		}
	}
	var errs []error
	for _, host := range g.hosts {
		conn, err := new(net.Dialer).DialContext(ctx, "udp", host)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		for i := 0; i < len(packets) && err == nil; i++ {
			_, err = conn.Write(packets[i])
		}
		errs = append(errs, err, conn.Close())
	}
	return errors.Join(errs...)
}

func (g *ganglia) packets(self, name, value string) []xdr {
	kind := "string"
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		kind = "float"
	}
	if g.old {
		return []xdr{xdr{}.numbers(0).texts(kind, self+"."+name, value, "").numbers(slopeBoth, secondsValid, 0)}
	}
	return []xdr{
		xdr{}.numbers(metadataMessage).texts(self, name).numbers(0).texts(kind, name, "").numbers(slopeBoth, secondsValid, 0, 1).texts("GROUP", "flume"),
		xdr{}.numbers(stringMessage).texts(self, name).numbers(0).texts("%s", value),
	}
}

type xdr []byte

func (x xdr) numbers(all ...uint32) xdr {
	for _, n := range all {
		x = binary.BigEndian.AppendUint32(x, n)
	}
	return x
}

func (x xdr) texts(all ...string) xdr {
	for _, text := range all {
		x = append(append(x.numbers(uint32(len(text))), text...), make([]byte, -len(text)&3)...)
	}
	return x
}
