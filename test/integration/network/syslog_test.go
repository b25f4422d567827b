//go:build integration

package network_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// withPython logs a line, a long stack trace and a line through SysLogHandler.
const withPython = `
import logging, logging.handlers, socket, sys
handler = logging.handlers.SysLogHandler(("127.0.0.1", int(sys.argv[1])), socktype=getattr(socket, sys.argv[2]))
logging.root.addHandler(handler)
logging.error("failed" + "\n  at line" * 200)
logging.error("é")
logging.error("last\n")
handler.close()
`

// onlyWrites sends over TLS 1.3, and closes without ever reading.
const onlyWrites = `
import socket, ssl, sys
context = ssl.create_default_context(cafile=sys.argv[2])
context.minimum_version = ssl.TLSVersion.TLSv1_3
with context.wrap_socket(socket.create_connection(("127.0.0.1", int(sys.argv[1]))), server_hostname="localhost") as s:
    s.sendall((b"208 <13>- h " + b"x" * 200) * 30000)
`

// Flume understands none of these, so they are compared with what was sent. Every
// source has its default limits.
func TestRealSyslogSendersArriveWhole(t *testing.T) {
	const (
		single    = "type = syslogtcp | host = 127.0.0.1 | port = PORT"
		udp       = "type = syslogudp | host = 127.0.0.1 | port = PORT"
		multiport = "type = multiport_syslogtcp | host = 127.0.0.1 | ports = PORT"
	)
	set := certs.New(t)
	message := "first\n" + strings.Repeat("x", 5000) + "\nlast"
	logger := func(flags ...string) func(*testing.T, int) {
		return func(t *testing.T, port int) {
			common := []string{"-n", "127.0.0.1", "-P", strconv.Itoa(port), "-t", "shop", "--size", "9000", "--rfc3164"}
			run(t, "", "logger", slices.Concat(common, flags, []string{message})...)
		}
	}
	python := func(script, argument string) func(*testing.T, int) {
		return func(t *testing.T, port int) { run(t, "", "python3", "-c", script, strconv.Itoa(port), argument) }
	}
	fromLogger := "shop: " + message + "\n"
	fromPython := "<11>failed" + strings.Repeat("\n  at line", 200) + "\n<11>é\n<11>last\n"
	fromRsyslog := strings.Repeat("shop 77 - - "+message+"\n", 3)
	netcat := func(t *testing.T, port int) { fmt.Fprintln(harness.Dial(t, port), message) }

	cases := []struct {
		name, source string
		send         func(*testing.T, int)
		want         string // the bodies, each with a line feed
		events       int
	}{
		{"logger_tcp", single, logger("-T", "--octet-count"), fromLogger, 1},
		{"logger_multi", multiport, logger("-T", "--octet-count"), fromLogger, 1},
		{"logger_udp", udp, logger("-d"), fromLogger, 1},
		{"python_tcp", single, python(withPython, "SOCK_STREAM"), fromPython, 3},
		{"python_multi", multiport, python(withPython, "SOCK_STREAM"), fromPython, 3},
		{"python_udp", udp, python(withPython, "SOCK_DGRAM"), fromPython, 3},
		{"rsyslog_tcp", single, relayCounted(message), fromRsyslog, 3},
		{"rsyslog_multi", multiport, relayCounted(message), fromRsyslog, 3},
		{"tls", single + keyStore(set), python(onlyWrites, set.Trust.PEM), strings.Repeat(strings.Repeat("x", 200)+"\n", 30_000), 30_000},
		{"netcat", "type = netcat | bind = 127.0.0.1 | port = PORT", netcat, message + "\n", 3},
	}
	var file config
	ports, dirs := map[string]int{}, map[string]string{}
	for _, c := range cases {
		ports[c.name] = harness.FreePort(t)
		dirs[c.name] = t.TempDir()
		source := strings.ReplaceAll(c.source, "PORT", strconv.Itoa(ports[c.name]))
		file.flow(c.name, source, "type = file_roll | sink.rollInterval = 0 | sink.serializer = header_and_text | sink.directory = "+dirs[c.name])
	}
	harness.StartAgent(t, harness.Build(t, file.String()), harness.Options{})

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.send(t, ports[c.name])
			var lines []string
			agenttest.Eventually(t, "every line", func() bool {
				lines = harness.ReadLines(t, dirs[c.name])
				return len(lines) >= strings.Count(c.want, "\n")
			})
			// Headers mark the first line of each event.
			events := 0
			for i, line := range lines {
				if _, body, isFirst := strings.Cut(line, "} "); isFirst {
					lines[i] = body
					events++
				}
			}
			if got := strings.Join(lines, "\n") + "\n"; got != c.want || events != c.events {
				t.Errorf("got %d events, want %d: %.300q", events, c.events, got)
			}
		})
	}
}

// relayCounted has rsyslog pass a message on three times, with octet counting.
func relayCounted(message string) func(*testing.T, int) {
	return func(t *testing.T, port int) {
		dir, own := t.TempDir(), harness.FreePort(t)
		harness.WriteFile(t, filepath.Join(dir, "conf"), fmt.Sprintf(`global(parser.escapeControlCharactersOnReceive="off")
			module(load="imtcp")
			input(type="imtcp" address="127.0.0.1" port="%d" ruleset="relay")
			ruleset(name="relay") {
				action(type="omfwd" target="127.0.0.1" port="%d" protocol="tcp" TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format")
			}`, own, port))
		harness.Start(t, "/usr/sbin/rsyslogd", harness.Options{Args: []string{"-n", "-i", "NONE", "-f", filepath.Join(dir, "conf")}})
		frame := "<165>1 2024-03-05T10:00:15Z 2001:db8::1 shop 77 - - " + message
		fmt.Fprint(harness.Dial(t, own), strings.Repeat(fmt.Sprint(len(frame), " ", frame), 3))
	}
}
