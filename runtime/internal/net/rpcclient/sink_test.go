package rpcclient_test

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/sink/avrosink"
	"github.com/flumec/flumec/runtime/sink/thriftsink"
	"github.com/flumec/flumec/runtime/source/avrosource"
	"github.com/flumec/flumec/runtime/source/thriftsource"
)

func to(address string, batchSize int) rpc.Destination {
	host, text, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	return rpc.Destination{Hostname: host, Port: port, BatchSize: batchSize, ConnectTimeout: time.Minute, RequestTimeout: time.Minute}
}

func receiver(t *testing.T, port, capacity int) *agenttest.Flow {
	return (&agenttest.Flow{Source: avrosource.New(avrosource.Config{Bind: "127.0.0.1", Port: port}), Channel: intaketest.SmallChannel(capacity)}).Start(t)
}

func numbers(from, to int) (bodies []string) {
	for i := from; i < to; i++ {
		bodies = append(bodies, strconv.Itoa(i))
	}
	return bodies
}

func TestWhatWasAcknowledgedIsNotSentAgain(t *testing.T) {
	next := receiver(t, 0, 30)
	next.SetDown(true)
	f := (&agenttest.Flow{Sink: avrosink.New(avrosink.Config{Destination: to(intaketest.Addresses(next)[0], 10)})}).Start(t)
	f.Put(agenttest.Lines(numbers(0, 50)...)...)
	f.WaitLog("the source refused the events")
	next.SetDown(false)
	f.Drained()
	if next.Stop(); !slices.Equal(agenttest.Bodies(next.Events()), numbers(0, 50)) {
		t.Errorf("received %v", agenttest.Bodies(next.Events()))
	}
}

func TestReconnection(t *testing.T) {
	next := receiver(t, 0, 100)
	d := to(intaketest.Addresses(next)[0], 1)
	d.ResetInterval = time.Nanosecond
	f := (&agenttest.Flow{Sink: avrosink.New(avrosink.Config{Destination: d})}).Start(t)
	f.Put(agenttest.Lines("a", "b", "c")...)
	if f.Drained(); f.Metric("k1", "ConnectionCreatedCount") != 3 {
		t.Errorf("%d connections, want 3", f.Metric("k1", "ConnectionCreatedCount"))
	}
	next.Stop()
	f.Put(agenttest.Lines("d")...)
	f.WaitLog("cannot connect to 127.0.0.1")
	if got := receiver(t, d.Port, 100).Take(1); string(got[0].Body) != "d" {
		t.Errorf("received %v", got)
	}
}

func TestASilentPeerTimesOutAndDoesNotHoldUpAStop(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	for _, timeout := range []time.Duration{20 * time.Millisecond, time.Hour} {
		d := to(silent.Addr().String(), 10)
		d.RequestTimeout = timeout
		f := (&agenttest.Flow{Sink: avrosink.New(avrosink.Config{Destination: d})}).Start(t)
		f.Put(agenttest.Lines("a")...)
		agenttest.Eventually(t, "a connection", func() bool { return f.Metric("k1", "ConnectionCreatedCount") > 0 })
		if timeout < time.Hour {
			f.WaitLog("no answer within 20ms")
		}
		f.Abort()
		f.WaitLog(`saved for the next start" channel=c1 events=1 `)
	}
}

func TestHostsTakeTurns(t *testing.T) {
	a, b := receiver(t, 0, 100), receiver(t, 0, 100)
	c := avrosink.Config{Destination: to("127.0.0.1:1", 1), ClientType: "default_loadbalance"}
	c.Hosts = []avrosink.Host{{Address: intaketest.Addresses(a)[0]}, {Address: intaketest.Addresses(b)[0]}}
	(&agenttest.Flow{Sink: avrosink.New(c)}).Start(t).Put(agenttest.Lines(numbers(0, 4)...)...)
	if got := agenttest.Bodies(append(a.Take(2), b.Take(2)...)); !slices.Equal(got, []string{"0", "2", "1", "3"}) {
		t.Errorf("received %v", got)
	}
}

func TestALargeBatchIsSplitAndAHugeEventSetAside(t *testing.T) {
	next := (&agenttest.Flow{Source: thriftsource.New(thriftsource.Config{Bind: "127.0.0.1"})}).Start(t)
	f := (&agenttest.Flow{Sink: thriftsink.New(thriftsink.Config{Destination: to(intaketest.Addresses(next)[0], 10)})}).Start(t)
	large, huge := strings.Repeat("x", 9_000_000), strings.Repeat("y", 17_000_000)
	f.Put(agenttest.Lines(large, large, huge, "small")...)
	f.Drained()
	if next.Stop(); !slices.Equal(agenttest.Bodies(next.Events()), []string{large, large, "small"}) || f.Metric("k1", "EventSetAsideCount") != 1 {
		t.Errorf("received %.10q", agenttest.Bodies(next.Events()))
	}
}
