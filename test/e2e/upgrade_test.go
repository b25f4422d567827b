//go:build linux

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const upgraded = `
a1.sources = tcp udp cat
a1.channels = c
a1.sinks = k
a1.sources.tcp.type = syslogtcp
a1.sources.tcp.host = 127.0.0.1
a1.sources.tcp.port = ${sys:syslog}
a1.sources.tcp.channels = c
a1.sources.udp.type = syslogudp
a1.sources.udp.host = 127.0.0.1
a1.sources.udp.port = ${sys:syslog}
a1.sources.udp.channels = c
a1.sources.cat.type = netcat
a1.sources.cat.bind = 127.0.0.1
a1.sources.cat.port = ${sys:netcat}
a1.sources.cat.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 10000
a1.sinks.k.type = file_roll
a1.sinks.k.channel = c
a1.sinks.k.sink.directory = `

func withMetrics(p *compiler.Program) { p.LinkMetrics() }

// senders write numbered lines to an agent, and never try anything twice.
type senders struct {
	t                       *testing.T
	syslog, netcat, monitor string // addresses

	next    atomic.Int64
	running context.Context
	stop    context.CancelFunc
	done    sync.WaitGroup
}

func newSenders(t *testing.T) *senders {
	address := func() string { return fmt.Sprint("127.0.0.1:", harness.FreePort(t)) }
	s := &senders{t: t, syslog: address(), netcat: address(), monitor: address()}
	s.running, s.stop = context.WithCancel(t.Context())
	t.Cleanup(s.done.Wait)
	return s
}

func (s *senders) flags() []string {
	port := func(address string) string { return strings.TrimPrefix(address, "127.0.0.1:") }
	return []string{
		"-Dsyslog=" + port(s.syslog), "-Dnetcat=" + port(s.netcat),
		"-Dflume.monitoring.type=http", "-Dflume.monitoring.bind=127.0.0.1", "-Dflume.monitoring.port=" + port(s.monitor),
	}
}

func (s *senders) id() string { return strconv.FormatInt(s.next.Add(1)-1, 10) }

func (s *senders) message() string { return "<13>Oct 11 22:14:15 web1 " + s.id() }

func (s *senders) repeat(name string, pause time.Duration, send func() error) {
	s.done.Go(func() {
		for s.running.Err() == nil {
			if err := send(); err != nil {
				s.t.Errorf("%s: %v", name, err)
				return
			}
			time.Sleep(pause)
		}
	})
}

// stream keeps one connection, on which a message is always unfinished.
func (s *senders) stream(name, address string, message func() string) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	go func() { _, _ = io.Copy(io.Discard, conn) }() // These are netcat's answers.
	s.done.Go(func() {
		var err error
		held := ""
		for err == nil && s.running.Err() == nil {
			text := message()
			cut := len(text) - 2
			_, err = io.WriteString(conn, held+text[:cut])
			held = text[cut:]
			time.Sleep(2 * time.Millisecond)
		}
		_, lastErr := io.WriteString(conn, held)
		if err := errors.Join(err, lastErr); err != nil {
			s.t.Errorf("%s: %v", name, err)
		}
	})
}

func (s *senders) startStreams() {
	s.stream("lines", s.syslog, func() string { return s.message() + "\n" })
	s.stream("counted messages", s.syslog, func() string {
		message := s.message()
		return fmt.Sprint(len(message), " ", message)
	})
	s.stream("netcat", s.netcat, func() string { return s.id() + "\n" })
}

// startOneShots starts those that keep no connection. Their rates let the system's queues last for many seconds.
func (s *senders) startOneShots() {
	once := func(network string) error {
		conn, err := net.Dial(network, s.syslog)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(conn, s.message())
		return errors.Join(err, conn.Close())
	}
	s.repeat("a connection for each line", 5*time.Millisecond, func() error { return once("tcp") })
	s.repeat("datagrams", 40*time.Millisecond, func() error { return once("udp") })
}

func (s *senders) startProbes() {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	s.repeat("probes", 10*time.Millisecond, func() error {
		response, err := client.Get("http://" + s.monitor + "/health/alive")
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
}

// flow waits until some more lines have been written.
func (s *senders) flow() {
	enough := s.next.Load() + 50
	agenttest.Eventually(s.t, "more lines", func() bool { return s.next.Load() >= enough })
}

func (s *senders) audit(p *harness.Process, out string) {
	s.t.Helper()
	s.flow()
	s.stop()
	s.done.Wait()
	if status := p.Stop(); status != 0 {
		s.t.Errorf("exit status %d", status)
	}
	n := int(s.next.Load())
	if lost, repeated := harness.Audit(harness.ReadLines(s.t, out), n); lost+repeated > 0 {
		s.t.Errorf("of %d lines, %d were lost, and %d repeated or broken", n, lost, repeated)
	}
	s.t.Logf("%d lines", n)
}

// takenPort returns a port that no agent can have, which only its start finds out.
func takenPort(t *testing.T) int {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = taken.Close() })
	return taken.Addr().(*net.TCPAddr).Port
}

// oneSourceTooMany returns lines that keep the agent of upgraded from starting.
func oneSourceTooMany(t *testing.T) string {
	return fmt.Sprint(`
a1.sources = tcp udp cat more
a1.sources.more.type = netcat
a1.sources.more.channels = c
a1.sources.more.bind = 127.0.0.1
a1.sources.more.port = `, takenPort(t))
}

func TestAReloadRefusesAndLosesNothing(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), newSenders(t)
	edit := func(out string) { harness.WriteFile(t, filepath.Join(dir, "a.properties"), upgraded+out) }
	edit("out/1")
	p := startFlumec(t, dir, append([]string{filepath.Join(binDir, "flumec"), "run", "--watch", "--metrics", "a.properties"}, s.flags()...)...)
	waitCount(t, p, "INFO started", 1)
	s.startStreams()
	s.startOneShots()
	s.startProbes()
	edit("out/2")
	harness.WaitLines(t, filepath.Join(dir, "out/2"), 1)
	edit("out/2" + oneSourceTooMany(t))
	p.WaitLog("going back to the old one")
	waitCount(t, p, "INFO started", 3)
	s.audit(p, filepath.Join(dir, "out"))
}

func TestAnUpgradeRefusesAndLosesNothing(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), newSenders(t)
	path := filepath.Join(dir, "agent")
	build := func(out string) string { return harness.BuildWith(t, upgraded+out, compiler.Options{}, withMetrics) }
	install := func(binary string) {
		if err := os.Rename(binary, path); err != nil {
			t.Fatal(err)
		}
	}
	first, second := build("out/1"), build("out/2")
	broken := build("out/1" + oneSourceTooMany(t))
	install(first)
	p := harness.StartAgent(t, path, harness.Options{Dir: dir, Args: s.flags()})
	s.startStreams()
	s.startOneShots()
	s.startProbes()

	for starts := 2; starts <= 4; starts++ {
		s.flow()
		p.Signal(syscall.SIGUSR1)
		waitCount(t, p, "INFO started", starts)
	}

	install(broken)
	p.Signal(syscall.SIGUSR1)
	p.WaitLog("going back to the old one")
	waitCount(t, p, "INFO started", 5)
	if said, _ := exec.Command(path, "status", "--interval=1ms").CombinedOutput(); !strings.Contains(string(said), "an upgrade failed") {
		t.Errorf("the status is: %s", said)
	}

	install(build("${env:FLUMEC_UNSET}"))
	p.Signal(syscall.SIGUSR1)
	p.WaitLog("the old agent runs on")

	harness.WriteFile(t, filepath.Join(dir, "text"), "no program")
	install(filepath.Join(dir, "text"))
	p.Signal(syscall.SIGUSR1)
	waitCount(t, p, "the old agent runs on", 2)

	install(second)
	if said, err := exec.Command(path, "status", "--json").CombinedOutput(); err != nil {
		t.Errorf("the new binary does not find the old agent: %s", said)
	}
	p.Signal(syscall.SIGUSR1)
	harness.WaitLines(t, filepath.Join(dir, "out/2"), 1)
	s.audit(p, filepath.Join(dir, "out"))
}

func TestSocketsOfSystemdOutliveARestart(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), newSenders(t)
	binary := harness.BuildWith(t, upgraded+"out/1", compiler.Options{}, withMetrics)
	listener, tcpErr := net.Listen("tcp", s.syslog)
	packets, udpErr := net.ListenPacket("udp", s.syslog)
	if err := errors.Join(tcpErr, udpErr); err != nil {
		t.Fatal(err)
	}
	tcpFile, tcpErr := listener.(*net.TCPListener).File()
	udpFile, udpErr := packets.(*net.UDPConn).File()
	if err := errors.Join(tcpErr, udpErr, listener.Close(), packets.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(tcpFile.Close(), udpFile.Close()) })
	activate := func() *harness.Process {
		args := append([]string{"-c", `LISTEN_PID=$$ LISTEN_FDS=2 exec "$0" "$@"`, binary}, s.flags()...)
		return harness.StartAgent(t, "sh", harness.Options{Dir: dir, Args: args, Files: []*os.File{tcpFile, udpFile}})
	}

	s.startOneShots()
	s.flow()
	p := activate()
	// The agent must still know after an upgrade that the sockets are not its own.
	p.Signal(syscall.SIGUSR1)
	waitCount(t, p, "INFO started", 2)
	p.Stop()
	s.flow()
	s.audit(activate(), filepath.Join(dir, "out"))
}

// slowToStop is upgraded with one more flow, which has a folder of its own for a destination.
// With a file in that folder's place, a hand-over lasts for as long as the test likes.
const slowToStop = `
a1.sources = tcp udp cat one
a1.channels = c d
a1.sinks = k l
a1.sources.one.type = netcat
a1.sources.one.bind = 127.0.0.1
a1.sources.one.port = ${sys:one}
a1.sources.one.channels = d
a1.channels.d.type = memory
a1.sinks.l.type = file_roll
a1.sinks.l.channel = d
a1.sinks.l.sink.directory = held
`

// slowHandOver is an agent that is asked to make way, by an upgrade or by a reload.
type slowHandOver struct {
	*senders
	*harness.Process
	dir      string
	onePort  int
	isReload bool
}

func startSlowHandOver(t *testing.T, isReload bool) *slowHandOver {
	h := &slowHandOver{senders: newSenders(t), dir: t.TempDir(), onePort: harness.FreePort(t), isReload: isReload}
	config := upgraded + "out/1" + slowToStop
	harness.WriteFile(t, filepath.Join(h.dir, "a.properties"), config)
	flags := append(h.flags(), fmt.Sprint("-Done=", h.onePort), "--stop-timeout=10m")
	if isReload {
		command := []string{filepath.Join(binDir, "flumec"), "run", "--watch", "--metrics", "a.properties", "--"}
		h.Process = startFlumec(t, h.dir, append(command, flags...)...)
		h.WaitLog("INFO started")
	} else {
		binary := harness.BuildWith(t, config, compiler.Options{Configurable: true}, withMetrics)
		h.Process = harness.StartAgent(t, binary, harness.Options{Dir: h.dir, Args: append(flags, "-f", "a.properties")})
	}
	return h
}

// begin returns once the old agent's sources have stopped, and its sink holds it up.
func (h *slowHandOver) begin(t *testing.T, edit string) {
	if err := os.RemoveAll(filepath.Join(h.dir, "held")); err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, filepath.Join(h.dir, "held"), "")
	fmt.Fprintln(harness.Dial(t, h.onePort), "held")
	h.WaitLog("failing, will retry")
	harness.WriteFile(t, filepath.Join(h.dir, "a.properties"), upgraded+"out/2"+slowToStop+edit)
	if !h.isReload {
		h.Signal(syscall.SIGUSR1)
	}
	h.WaitLog("waiting for its events to be delivered")
}

func (h *slowHandOver) finish(t *testing.T) {
	if err := os.Remove(filepath.Join(h.dir, "held")); err != nil {
		t.Fatal(err)
	}
}

// sendInEachWay writes a line on an open connection, on a new one, and in a datagram.
func (h *slowHandOver) sendInEachWay(t *testing.T, open net.Conn) {
	fresh, tcpErr := net.Dial("tcp", h.syslog)
	packets, udpErr := net.Dial("udp", h.syslog)
	if err := errors.Join(tcpErr, udpErr); err != nil {
		t.Fatal(err)
	}
	for _, conn := range []net.Conn{open, fresh, packets} {
		_, err := fmt.Fprintln(conn, h.message())
		if err := errors.Join(err, conn.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

// openConnection returns one that the agent has accepted.
func (h *slowHandOver) openConnection(t *testing.T) net.Conn {
	conn, err := net.Dial("tcp", h.syslog)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintln(conn, h.message())
	harness.WaitLines(t, filepath.Join(h.dir, "out"), int(h.next.Load()))
	return conn
}

func (h *slowHandOver) expectEveryLine(t *testing.T) {
	t.Helper()
	if status := h.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	n := int(h.next.Load())
	if lost, repeated := harness.Audit(harness.ReadLines(t, filepath.Join(h.dir, "out")), n); lost+repeated > 0 {
		t.Errorf("of %d lines, %d were lost, and %d repeated or broken", n, lost, repeated)
	}
}

func inUpgradeAndReload(t *testing.T, test func(*testing.T, *slowHandOver)) {
	t.Parallel()
	for name, isReload := range map[string]bool{"upgrade": false, "reload": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startSlowHandOver(t, isReload))
		})
	}
}

func TestAStopDuringAHandOverLosesNothing(t *testing.T) {
	inUpgradeAndReload(t, func(t *testing.T, h *slowHandOver) {
		open := h.openConnection(t)
		h.begin(t, "")
		h.sendInEachWay(t, open)
		h.Signal(syscall.SIGTERM)
		h.WaitLog("signal=terminated")
		h.finish(t)
		h.expectEveryLine(t)
	})
}

func TestAStopLosesNothingEvenIfTheNextAgentFails(t *testing.T) {
	inUpgradeAndReload(t, func(t *testing.T, h *slowHandOver) {
		open := h.openConnection(t)
		h.begin(t, fmt.Sprint("a1.sources.cat.port = ", takenPort(t)))
		h.sendInEachWay(t, open)
		h.Signal(syscall.SIGTERM)
		h.WaitLog("signal=terminated")
		h.finish(t)
		h.WaitLog("going back to the old one")
		h.expectEveryLine(t)
	})
}

// The stop comes while the new agent is loading, and leaves it no time to deliver.
func TestAStopThatIsOverdueStillReadsTheSockets(t *testing.T) {
	t.Parallel()
	h := &slowHandOver{senders: newSenders(t), dir: t.TempDir()}
	harness.WriteFile(t, filepath.Join(h.dir, "a.properties"), upgraded+"out/1")
	harness.WriteFile(t, filepath.Join(h.dir, "conf", "flume-env.sh"),
		`if [ -n "$FLUMEC_PREVIOUS" ]; then echo loading; until [ -e loaded ]; do sleep 0.01; done; fi`)
	binary := harness.BuildWith(t, upgraded+"out/1", compiler.Options{Configurable: true}, withMetrics)
	options := harness.Options{Dir: h.dir, Args: append(h.flags(), "-c", "conf", "-f", "a.properties")}
	hasty := options
	hasty.Args = append([]string{"--stop-timeout=0s"}, options.Args...)
	h.Process = harness.StartAgent(t, binary, hasty)

	open := h.openConnection(t)
	h.Signal(syscall.SIGUSR1)
	h.WaitLog("loading")
	h.sendInEachWay(t, open)
	h.Signal(syscall.SIGTERM)
	harness.WriteFile(t, filepath.Join(h.dir, "loaded"), "")
	if status := h.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}

	h.Process = harness.StartAgent(t, binary, options)
	harness.WaitLines(t, filepath.Join(h.dir, "out"), int(h.next.Load()))
	h.Signal(syscall.SIGTERM)
	h.expectEveryLine(t)
}

// A port that nobody will read must not take anything in.
func TestAPortThatTheNextAgentLacksIsClosedAsInAStop(t *testing.T) {
	inUpgradeAndReload(t, func(t *testing.T, h *slowHandOver) {
		open := h.openConnection(t)
		// A stop makes an event of a last line that has no end.
		fmt.Fprint(open, h.message())
		h.begin(t, fmt.Sprintf("a1.sources.tcp.port = %d\na1.sources.udp.port = %[1]d", harness.FreePort(t)))

		if conn, err := net.Dial("tcp", h.syslog); err == nil {
			_ = conn.Close()
			t.Error("the TCP port still takes connections")
		}
		packets, err := net.ListenPacket("udp", h.syslog)
		if err != nil {
			t.Fatalf("the UDP port is still open: %v", err)
		}
		_ = packets.Close()
		kept, err := net.Dial("tcp", h.netcat)
		if err != nil {
			t.Fatal(err)
		}
		defer kept.Close() //nolint:errcheck // The audit shows what it has brought.
		fmt.Fprintln(kept, h.id())

		h.finish(t)
		waitCount(t, h.Process, "INFO started", 2)
		h.Signal(syscall.SIGTERM)
		h.expectEveryLine(t)
	})
}

func TestAnEditDuringAnUpgradeLosesNothing(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"another port": fmt.Sprint("a1.sources.tcp.port = ", harness.FreePort(t)),
		"unreadable":   `a1.sources.tcp.port = \uXYZ`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startSlowHandOver(t, false)
			open := h.openConnection(t)
			h.begin(t, "")
			h.sendInEachWay(t, open)
			harness.WriteFile(t, filepath.Join(h.dir, "a.properties"), upgraded+"out/2"+slowToStop+edit)
			h.finish(t)
			h.WaitLog("going back to the old one")
			waitCount(t, h.Process, "INFO started", 2)
			h.Signal(syscall.SIGTERM)
			h.expectEveryLine(t)
		})
	}
}

func TestWhatNoAgentCanReadIsCounted(t *testing.T) {
	inUpgradeAndReload(t, func(t *testing.T, h *slowHandOver) {
		open := h.openConnection(t)
		// The old agent gives up its netcat port, and then finds that taken too.
		h.begin(t, fmt.Sprint("a1.sources.cat.port = ", takenPort(t)))
		rival, err := net.Listen("tcp", h.netcat)
		if err != nil {
			t.Fatal(err)
		}
		defer rival.Close() //nolint:errcheck // It only holds the port.
		h.sendInEachWay(t, open)
		h.finish(t)
		h.WaitLog("81 bytes, in 1 datagrams and on 2 connections")
		if status := h.Wait(); status != 1 {
			t.Errorf("exit status %d", status)
		}
	})
}
