package avrosource

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/rpc/deflate"
	"github.com/flumec/flumec/runtime/feature/secure/tlsserver"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/source/avrosource/ipfilter"
)

var (
	hash  = avrorpc.Source.Hash
	hello = hash + "\x00" + hash + "\x02\x00"
	call  = "\x00\x16appendBatch"
	// one is an array of the event {k=v} hi.
	one = "\x02\x02\x02k\x02v\x00\x04hi\x00"
)

func frame(buffers ...string) string {
	p := binary.BigEndian.AppendUint32([]byte{0, 0, 0, 1}, uint32(len(buffers)))
	for _, b := range buffers {
		p = append(binary.BigEndian.AppendUint32(p, uint32(len(b))), b...)
	}
	return string(p)
}

func long(n int) string { return string(binary.AppendVarint(nil, int64(n))) }

// introduce is the handshake of a client with a protocol of its own.
func introduce(text string) string {
	return strings.Repeat("c", 16) + "\x02" + long(len(text)) + text + hash + "\x00"
}

func start(t *testing.T, c Config) *agenttest.Flow {
	c.Bind = "127.0.0.1"
	return (&agenttest.Flow{Source: New(c), Channel: intaketest.SmallChannel(3)}).Start(t)
}

func TestRequests(t *testing.T) {
	const ok, agreed = "\x00\x00\x00", "\x00\x00\x00\x00"
	renamed := strings.NewReplacer("AvroFlumeEvent\",\"fields", "x.AvroFlumeEvent\",\"doc\":\"\",\"fields",
		`"values":"string"`, `"values":{"type":"string","avro.java.string":"String"}`).Replace(avrorpc.Source.Text)
	f := start(t, Config{})
	for _, c := range []struct{ name, request, reply string }{
		{"batch", frame(hello+call, "", one), frame(agreed + ok)},
		{"a handshake only once", frame(hello+"\x00\x00") + frame(call+one), frame(agreed) + frame(ok)},
		{"single", frame(hello + "\x00\x0cappend" + one[1:len(one)-1]), frame(agreed + ok)},
		{"sized blocks", frame(hello + call + "\x01\x14" + "\x01\x08\x02k\x02v\x00\x04hi" + "\x00"), frame(agreed + ok)},
		{"own protocol", frame(introduce(renamed) + call + one), frame(agreed + ok)},
		{"remembered protocol", frame(strings.Repeat("c", 16) + "\x00" + hash + "\x00" + call + one), frame(agreed + ok)},
	} {
		if reply := intaketest.Exchange(t, f, c.request, true); reply != c.reply {
			t.Errorf("%s: the reply is %q, want %q", c.name, reply, c.reply)
		} else if got := f.Take(1)[0].String(); got != "{k=v} hi" {
			t.Errorf("%s: the event is %s", c.name, got)
		}
	}
	if received, accepted := f.Metric("r1", "AppendReceivedCount"), f.Metric("r1", "AppendAcceptedCount"); received != 1 || accepted != 1 {
		t.Errorf("%d appends received and %d accepted, want 1 and 1", received, accepted)
	}
}

func TestBadInputIsRefusedAtOnce(t *testing.T) {
	var headers strings.Builder
	for i := range intake.MaxEventHeaders + 1 {
		headers.WriteString("\x04" + string([]byte{byte(i), byte(i >> 8)}) + "\x00")
	}
	for reason, request := range map[string]string{
		"not an Avro frame":        "GET / HTTP/1.1\r\n\r\n",
		"seems to use TLS":         "\x16\x03\x01\x02\x00\x01\x00\x01",
		"limit of 128 MiB":         "\x00\x00\x00\x01\x00\x00\x00\x01\x7f\xff\xff\xff",
		"malformed Avro data":      frame(hello + call + long(1<<40)),
		"body is cut short":        frame(hello + call + "\x04\x00\x02a\x00\x7e"),
		"follow the events":        frame(hello + call + one + "x"),
		"no message is called":     frame(hello + "\x00\x06a\nb"),
		"more than 1000 headers":   frame(hello + call + "\x02" + long(intake.MaxEventHeaders+1) + headers.String() + "\x00\x00\x00"),
		"more than 1000000 events": frame(hello + call + long(intake.MaxEvents+1) + strings.Repeat("\x00\x00", intake.MaxEvents+1) + "\x00"),
		"other fields":             frame(introduce(strings.Replace(avrorpc.Source.Text, `"bytes"`, `"long"`, 1)) + call + one),
	} {
		f := start(t, Config{})
		intaketest.Exchange(t, f, request, false)
		f.WaitLog(reason)
		intaketest.Exchange(t, f, frame(hello+call+one), true)
		if f.Stop(); f.Count() != 1 || f.Metric("r1", "EventReadFail") != 1 {
			t.Errorf("%s: %d events, and %d failures; want 1 and 1", reason, f.Count(), f.Metric("r1", "EventReadFail"))
		}
	}
}

func send(t *testing.T, f *agenttest.Flow, c client.Config, events int) error {
	c.Hosts = intaketest.Addresses(f)
	sender, err := client.New(c)
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	_, err = sender.AppendBatch(t.Context(), make([]client.Event, events))
	return err
}

func TestAFullChannelRefusesTheWholeBatch(t *testing.T) {
	f := start(t, Config{})
	f.SetDown(true)
	if first, second := send(t, f, client.Config{}, 2), send(t, f, client.Config{}, 2); first != nil || !errors.Is(second, client.ErrRefused) {
		t.Errorf("the answers are %v and %v", first, second)
	}
	f.SetDown(false)
	if f.Stop(); f.Count() != 2 {
		t.Errorf("%d events arrived, want 2", f.Count())
	}
}

func TestLayers(t *testing.T) {
	set := certs.New(t)
	secured := client.WithTLS(&tls.Config{RootCAs: set.Pool})
	f := start(t, Config{TLS: tlsserver.New(tlsserver.Config{Keystore: set.Server.PEM}), Compression: deflate.New(deflate.Config{})})
	if err := send(t, f, client.Config{TLS: secured, Deflate: 6}, 1); err != nil {
		t.Error(err)
	}
	for _, wrong := range []client.Config{{}, {TLS: secured}, {Deflate: 6}, {TLS: client.WithTLS(nil), Deflate: 6}} {
		if send(t, f, wrong, 1) == nil {
			t.Errorf("%+v could send", wrong)
		}
	}
}

func TestTheLimitAppliesAfterDecompression(t *testing.T) {
	compression := deflate.New(deflate.Config{Level: 6})
	f := start(t, Config{Compression: compression})
	// The first buffer is a kilobyte on the wire. The second would just pass the limit.
	request := frame(strings.Repeat("x", 1<<20), "")
	request = request[:len(request)-4] + string(binary.BigEndian.AppendUint32(nil, intake.MaxMessage-1<<20+1))
	if _, err := compression.Sender(intaketest.Dial(t, "tcp", f)).Write([]byte(request)); err != nil {
		t.Fatal(err)
	}
	f.WaitLog("limit of 128 MiB")
}

func TestIPFilter(t *testing.T) {
	for rules, allowed := range map[string]bool{
		"deny:ip:127.*":                   false,
		"deny:ip:10.*":                    true,
		"deny:ip:127.0.0":                 true,
		"deny:ip:127.0.0.[1-9]":           false,
		"allow:ip:127.0.0.?,deny:ip:*":    true,
		"allow:name:localhost,deny:ip:*":  true,
		"deny:name:local*,allow:ip:127.*": false,
	} {
		f := start(t, Config{Filter: ipfilter.New(ipfilter.Config{Rules: strings.Split(rules, ",")})})
		if err := send(t, f, client.Config{}, 1); (err == nil) != allowed {
			t.Errorf("%s: %v", rules, err)
		}
	}
}

// converse serves a connection with no socket.
func converse(t testing.TB, out *intaketest.Output, conn *intaketest.Conn) {
	a := New(Config{}).(*avro)
	a.intake = intake.New(intaketest.Env(), out)
	a.intake.Converse(conn, intaketest.Socket{}, (&session{avro: a, ctx: t.Context()}).call)
}

// requests returns what a sink sends for so many batches of 1,000.
func requests(batches int) []byte {
	events := slices.Repeat([]event.Event{agenttest.Event(strings.Repeat("x", 220), "file", "a.log")}, 1000)
	conn := intaketest.NewConn(nil)
	_ = avrorpc.NewCaller(conn).Call(rpcclient.Request{Events: events}) // There is no reply.
	first := conn.Output.Bytes()
	return append(first, strings.Repeat(frame(string(first[12+len(hello)-1:])), batches-1)...)
}

func TestNoAllocationPerEvent(t *testing.T) {
	input, out := requests(20), &intaketest.Output{}
	allocs := testing.AllocsPerRun(3, func() { converse(t, out, intaketest.NewConn(input)) })
	if out.Events != 4*20_000 || allocs > 500 {
		t.Errorf("%.0f allocations for each 20,000 of %d events", allocs, out.Events)
	}
}

func BenchmarkReceive(b *testing.B) {
	input, out := requests(100), &intaketest.Output{}
	for b.Loop() {
		converse(b, out, intaketest.NewConn(input))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(out.Events), "ns/event")
}

func FuzzConnection(f *testing.F) {
	f.Add([]byte(frame(hello+call, one) + frame(call+one)))
	f.Add([]byte(frame(introduce(avrorpc.Source.Text) + call + one)))
	f.Fuzz(func(t *testing.T, input []byte) {
		out, conn := &intaketest.Output{}, intaketest.NewConn(input)
		if converse(t, out, conn); out.Events > 0 && !bytes.Contains(conn.Output.Bytes(), []byte{0, 0, avrorpc.StatusOK}) {
			t.Errorf("%d events were taken, and none was answered", out.Events)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(frame("\x00\x00\x00\x00", "\x00", "\x00\x00")))
	f.Add([]byte(frame("\x04\x02\x02x\x02" + hash + "\x00")))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if avrorpc.NewCaller(intaketest.NewConn(reply)).Call(rpcclient.Request{Events: agenttest.Lines("a"), Single: true}) == nil && len(reply) < 19 {
			t.Errorf("%q passed for OK", reply)
		}
	})
}
