package thriftsource

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

const (
	call = "\x82\x21\x01\x06append"
	// fields are those of the event {k=v} hi.
	fields = "\x1b\x01\x88\x01k\x01v\x18\x02hi"
	good   = call + "\x1c" + fields + "\x00\x00"
	ok     = "\x82\x41\x01\x06append\x05\x00\x00\x00"
)

func frame(message string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(message)))) + message
}

func start(t *testing.T) *agenttest.Flow {
	return (&agenttest.Flow{Source: New(Config{Bind: "127.0.0.1"}), Channel: intaketest.SmallChannel(1)}).Start(t)
}

func TestRequests(t *testing.T) {
	f := start(t)
	for request, want := range map[string]string{
		good: ok,
		// Fields that a later version might add: true, a list of booleans, a double and a struct.
		call + "\x1c" + fields + "\x11\x19\x21\x01\x02\x1701234567\x0c\xc8\x01\x16\x02\x00" + "\x00\x00": ok,
		"\x00\x00\x00\x06append\x01\x00\x00\x00\x07" + "\x0c\x00\x01" + "\x0d\x00\x01\x0b\x0b\x00\x00\x00\x01\x00\x00\x00\x01k\x00\x00\x00\x01v" +
			"\x0b\x00\x02\x00\x00\x00\x02hi\x00\x00": "\x80\x01\x00\x02\x00\x00\x00\x06append\x00\x00\x00\x07\x08\x00\x00\x00\x00\x00\x00\x00",
	} {
		if reply := intaketest.Exchange(t, f, frame(request), true); reply != frame(want) {
			t.Fatalf("%q: the reply is %q, want %q", request, reply, frame(want))
		}
		if got := f.Take(1)[0].String(); got != "{k=v} hi" {
			t.Errorf("%q: the event is %s", request, got)
		}
		f.Drained()
	}
}

func TestAFullChannelAndAnUnknownMethodKeepTheConnection(t *testing.T) {
	f := start(t)
	f.SetDown(true)
	reply := intaketest.Exchange(t, f, frame(good)+frame("\x82\x21\x01\x04ping\x00")+frame(good), true)
	failed := frame(strings.Replace(ok, "\x05\x00\x00", "\x05\x00\x02", 1))
	if !strings.HasPrefix(reply, frame(ok)) || !strings.Contains(reply, `no method is called "ping"`) || !strings.HasSuffix(reply, failed) {
		t.Errorf("the replies are %q", reply)
	}
}

func TestBadInputIsRefusedAtOnce(t *testing.T) {
	for reason, request := range map[string]string{
		"exceeds the limit":     "GET / HTTP/1.1\r\n\r\n",
		"malformed Thrift data": frame(call + "\x1c\x1b\xff\xff\xff\xff\x07\x88"),
		"nested more than 64":   frame(call + "\x2c" + strings.Repeat("\x1c", 100)),
		"has no body":           frame(call + "\x1c\x00\x00"),
		"has no events":         frame(call + "\x00"),
	} {
		f := start(t)
		intaketest.Exchange(t, f, request, false)
		f.WaitLog(reason)
		if reply := intaketest.Exchange(t, f, frame(good), true); reply != frame(ok) {
			t.Errorf("after %s, the reply is %q", reason, reply)
		}
	}
}

func FuzzConnection(f *testing.F) {
	f.Add([]byte(frame(good)))
	conn := intaketest.NewConn(nil)
	_ = thrift.NewBinaryCaller(conn).Call(rpcclient.Request{Events: append(agenttest.Lines("a"), agenttest.Event("b", "k", "v"))}) // There is no reply.
	f.Add(conn.Output.Bytes())
	f.Fuzz(func(t *testing.T, input []byte) {
		out, conn := &intaketest.Output{}, intaketest.NewConn(input)
		service.Serve(t.Context(), intake.New(intaketest.Env(), out), conn, intaketest.Socket{})
		if out.Events > 0 && conn.Output.Len() == 0 {
			t.Errorf("%d events were taken, and none was answered", out.Events)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(frame(ok)))
	f.Add([]byte("\x02" + frame("token")))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if thrift.NewCompactCaller(intaketest.NewConn(reply)).Call(rpcclient.Request{Events: agenttest.Lines("a"), Single: true}) == nil && len(reply) < 12 {
			t.Errorf("%q passed for OK", reply)
		}
		if _, payload, err := thrift.ReadStep(intaketest.NewConn(reply)); err == nil && !strings.Contains(string(reply), frame(string(payload))) {
			t.Errorf("%q has no step %q", reply, payload)
		}
	})
}
