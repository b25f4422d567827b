package avrosink_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/avrorpc"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/avrosink"
	"github.com/flumec/flumec/runtime/sink/null"
	"github.com/flumec/flumec/runtime/source/avrosource"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileChannel(dir string) channel.Channel {
	return file.New(file.Config{Capacity: 100_000, TransactionCapacity: 10_000, KeepAlive: time.Minute, Storage: file.Storage{
		CheckpointDir: filepath.Join(dir, "checkpoint"), DataDirs: []string{filepath.Join(dir, "data")},
		MaxFileSize: 1 << 30, FsyncPerTransaction: true,
	}})
}

func receiver(t testing.TB, dir string) *agenttest.Flow {
	f := &agenttest.Flow{Source: avrosource.New(avrosource.Config{Bind: "127.0.0.1"}), Channel: fileChannel(dir)}
	return f.Start(t)
}

func addressOf(f *agenttest.Flow) string { return intaketest.Addresses(f)[0] }

// sender gives its batches to the hosts in turn.
func sender(t testing.TB, dir string, batchSize int, hosts ...string) *agenttest.Flow {
	c := avrosink.Config{
		Destination: rpc.Destination{BatchSize: batchSize, ConnectTimeout: time.Minute, RequestTimeout: time.Minute},
		ClientType:  "default_loadbalance",
	}
	for _, host := range hosts {
		c.Hosts = append(c.Hosts, avrosink.Host{Address: host})
	}
	return (&agenttest.Flow{Sink: avrosink.New(c), Channel: fileChannel(dir)}).Start(t)
}

// kill ends an agent whose folder is at rest, and undoes all that its stop writes there.
func kill(t *testing.T, f *agenttest.Flow, dir string) {
	image := t.TempDir()
	must(t, os.CopyFS(image, os.DirFS(dir)))
	f.Abort()
	must(t, os.RemoveAll(dir))
	must(t, os.CopyFS(dir, os.DirFS(image)))
}

func numbers(from, to int) (bodies []string) {
	for i := from; i < to; i++ {
		bodies = append(bodies, strconv.Itoa(i))
	}
	return bodies
}

// expect stops a receiver, and compares all that it has delivered.
func expect(t *testing.T, f *agenttest.Flow, want []string) {
	t.Helper()
	f.Drained()
	f.Stop()
	if got := agenttest.Bodies(f.Events()); !slices.Equal(got, want) {
		t.Errorf("received %.12q, want %.12q", got, want)
	}
	for _, e := range f.Events() {
		if len(e.Headers) > 0 {
			t.Fatalf("the hop has added headers: %s", e)
		}
	}
}

// relay passes calls on to a receiver, and can lose its answers.
type relay struct {
	address string
	answers atomic.Int64 // that the receiver has given
	// loses says whether to hang up in place of an answer, by its number from 1.
	loses func(answer int64) bool
}

func every(int64) bool { return true }

func startRelay(t *testing.T, to *agenttest.Flow, loses func(answer int64) bool) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{address: listener.Addr().String(), loses: loses}
	target := addressOf(to)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(conn, target)
		}
	}()
	return r
}

func (r *relay) serve(from net.Conn, target string) {
	defer func() { _ = from.Close() }()
	to, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}()
	var answer bytes.Buffer
	in := bufio.NewReader(io.TeeReader(to, &answer))
	skip := func(size int64) error {
		_, err := in.Discard(int(size))
		return err
	}
	for {
		if _, err := avrorpc.ReadFrame(in, skip); err != nil {
			return
		}
		if r.loses(r.answers.Add(1)) {
			return
		}
		_, _ = answer.WriteTo(from)
	}
}

func (r *relay) awaitAnswer(t *testing.T) {
	agenttest.Eventually(t, "an answer", func() bool { return r.answers.Load() > 0 })
}

func TestALostAnswerRepeatsNothing(t *testing.T) {
	t.Parallel()
	next := receiver(t, t.TempDir())
	lossy := startRelay(t, next, func(answer int64) bool { return answer == 1 || answer == 4 })
	f := sender(t, t.TempDir(), 10, lossy.address)
	f.Put(agenttest.Lines(numbers(0, 50)...)...)
	f.Drained()
	expect(t, next, numbers(0, 50))
	if got := next.Metric("r1", "EventRecognisedCount"); got != 20 {
		t.Errorf("%d events were recognised, want 20", got)
	}
}

func TestEventsOfMegabytesAreRecognised(t *testing.T) {
	t.Parallel()
	next := receiver(t, t.TempDir())
	lossy := startRelay(t, next, func(answer int64) bool { return answer == 2 })
	f := sender(t, t.TempDir(), 10, lossy.address)
	// No two of the large ones fit in a request.
	bodies := []string{"a", strings.Repeat("b", 5<<20), strings.Repeat("c", 5<<20), "d"}
	f.Put(agenttest.Lines(bodies...)...)
	f.Drained()
	expect(t, next, bodies)
}

func TestAKilledSenderRepeatsNothingWithAnotherBatchSize(t *testing.T) {
	t.Parallel()
	for _, batchSize := range []int{3, 25} {
		next, dir := receiver(t, t.TempDir()), t.TempDir()
		lossy := startRelay(t, next, every)
		f := sender(t, dir, 10, lossy.address)
		f.Put(agenttest.Lines(numbers(0, 20)...)...)
		lossy.awaitAnswer(t)
		kill(t, f, dir)

		f = sender(t, dir, batchSize, addressOf(next))
		f.Put(agenttest.Lines(numbers(20, 30)...)...)
		f.Drained()
		expect(t, next, numbers(0, 30))
	}
}

func TestAKilledReceiverRepeatsNothing(t *testing.T) {
	t.Parallel()
	here, there := t.TempDir(), t.TempDir()
	next := receiver(t, there)
	next.SetDown(true)
	lossy := startRelay(t, next, every)
	f := sender(t, here, 10, lossy.address)
	f.Put(agenttest.Lines(numbers(0, 20)...)...)
	lossy.awaitAnswer(t)
	f.Abort()
	kill(t, next, there)

	next = receiver(t, there)
	sender(t, here, 15, addressOf(next)).Drained()
	expect(t, next, numbers(0, 20))
}

func TestABalancingSenderLosesNothingInTheGaps(t *testing.T) {
	t.Parallel()
	a, b := receiver(t, t.TempDir()), receiver(t, t.TempDir())
	lossy := startRelay(t, b, func(answer int64) bool { return answer == 2 })
	f := sender(t, t.TempDir(), 2, addressOf(a), lossy.address)
	f.Put(agenttest.Lines(numbers(0, 10)...)...)
	f.Drained()
	// The batch whose answer was lost went on to the other host, which cannot know of it.
	expect(t, a, []string{"0", "1", "4", "5", "6", "7"})
	expect(t, b, []string{"2", "3", "6", "7", "8", "9"})
}

func TestClonesOfASenderAreToldApart(t *testing.T) {
	t.Parallel()
	next, original, clone := receiver(t, t.TempDir()), t.TempDir(), t.TempDir()
	f := sender(t, original, 10, startRelay(t, next, every).address)
	f.Put(agenttest.Lines("shared")...)
	f.Abort()
	must(t, os.CopyFS(clone, os.DirFS(original)))

	for i, dir := range []string{original, clone} {
		f = sender(t, dir, 10, addressOf(next))
		f.Put(agenttest.Lines(strconv.Itoa(i))...)
		f.Drained()
	}
	expect(t, next, []string{"shared", "0", "1"})
}

func request(epoch uint64, from, to int) rpcclient.Request {
	return rpcclient.Request{
		Events:  agenttest.Lines(numbers(from, to)...),
		Origins: []sink.Origin{{Epoch: epoch, First: uint64(from), Events: to - from}},
	}
}

func TestAResendMayRaceTheFirst(t *testing.T) {
	t.Parallel()
	next := receiver(t, t.TempDir())
	var senders sync.WaitGroup
	for _, size := range []int{10, 10, 15, 25} {
		caller := avrorpc.NewCaller(intaketest.Dial(t, "tcp", next))
		senders.Go(func() {
			for from := 0; from < 600; from += size {
				if err := caller.Call(request(7, from, from+size)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	expect(t, next, numbers(0, 600))
}

func TestOnlyTheLatestSendersAreRemembered(t *testing.T) {
	t.Parallel()
	const senders, perCall = 5000, 100
	next := receiver(t, t.TempDir())
	caller := avrorpc.NewCaller(intaketest.Dial(t, "tcp", next))
	for from := 0; from < senders; from += perCall {
		many := rpcclient.Request{Events: agenttest.Lines(numbers(from, from+perCall)...)}
		for i := from; i < from+perCall; i++ {
			many.Origins = append(many.Origins, request(uint64(i+1), i, i+1).Origins...)
		}
		must(t, caller.Call(many))
	}
	if streams := len(next.Channel.(channel.Exact).Streams()); streams > 2048 {
		t.Errorf("%d senders are remembered", streams)
	}
	must(t, caller.Call(request(senders, senders-1, senders)))
	must(t, caller.Call(request(1, 0, 1)))
	expect(t, next, append(numbers(0, senders), "0"))
}

func TestBadOriginsAreIgnored(t *testing.T) {
	t.Parallel()
	long := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	text := func(s string) string { return long(int64(len(s))) + s }
	origin := func(epoch byte, first, count int64) string {
		return string([]byte{epoch, 0, 0, 0, 0, 0, 0, 0}) + long(first) + long(count)
	}
	const events = rpcclient.MaxOrigins + 1
	for _, c := range []struct{ origins, warning string }{
		{origin(0, 5, events), "out of range"},
		{origin(1, -1, events), "out of range"},
		{origin(1, 1<<63-1, events), "out of range"},
		{origin(1, 5, -1) + origin(1, 5, events+1), "out of range"},
		{origin(1, 5, 1<<40), "names more than"},
		{origin(1, 5, events-1), "names fewer than"},
		{origin(1, 5, events) + "x", "malformed"},
		{strings.Repeat(origin(1, 5, 1), events), "more than 1024 entries"},
	} {
		next := receiver(t, t.TempDir())
		hash := avrorpc.Source.Hash
		call := hash + "\x00" + hash + "\x00" +
			long(2) + text("flumec.origins") + text(c.origins) + text("other") + text("key") + long(0) +
			text("appendBatch") + long(events) + strings.Repeat(long(0)+text("x"), events) + long(0)
		frame := avrorpc.EndFrame(append(avrorpc.BeginFrame(nil, 1), call...))
		intaketest.Exchange(t, next, string(frame), true)
		intaketest.Exchange(t, next, string(frame), true)
		expect(t, next, slices.Repeat([]string{"x"}, 2*events))
		next.WaitLog(c.warning)
	}
}

// BenchmarkHop times a receiver with a file channel, for batches of 1,000.
func BenchmarkHop(b *testing.B) {
	for _, senders := range []int{0, 1, 2000} {
		b.Run(fmt.Sprintf("senders=%d", senders), func(b *testing.B) {
			next := &agenttest.Flow{Source: avrosource.New(avrosource.Config{Bind: "127.0.0.1"}), Channel: fileChannel(b.TempDir()), Sink: null.New(null.Config{BatchSize: 1000, LogEveryNEvents: 1 << 30})}
			next.Start(b)
			caller := avrorpc.NewCaller(intaketest.Dial(b, "tcp", next))
			for epoch := range senders {
				must(b, caller.Call(request(uint64(epoch+1), 0, 1)))
			}
			call := rpcclient.Request{Events: agenttest.Lines(slices.Repeat([]string{strings.Repeat("x", 200)}, 1000)...)}
			if senders > 0 {
				call.Origins = []sink.Origin{{Epoch: 1, First: 1, Events: 1000}}
			}
			for b.Loop() {
				must(b, caller.Call(call))
				if senders > 0 {
					call.Origins[0].First += 1000
				}
			}
		})
	}
}
